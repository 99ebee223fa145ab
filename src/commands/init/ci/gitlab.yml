# Turn on "Pipelines must succeed" in the project's settings for merge requests.

# One pipeline for a merge request, with every job in it. Without these rules the gate would have that
# pipeline to itself, and failing tests would no longer block a merge.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always

review-gate:
  image: rust:{rust}
  needs: []
  # The project's defaults could run the change's code before the gate.
  inherit:
    default: [tags]
  variables:
    REVIEW_BRIEF_URL: "{address}"
    REVIEW_BRIEF_REF: "{ref}"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - tool=$(mktemp -d)
    - git init -q "$tool"
    - git -C "$tool" fetch -q --depth 1 "$REVIEW_BRIEF_URL" "$REVIEW_BRIEF_REF"
    - git -C "$tool" checkout -q FETCH_HEAD
    - bash "$tool/.github/actions/gate/install" download "$tool/bin" "$REVIEW_BRIEF_URL" "$REVIEW_BRIEF_REF"
    - bash "$tool/.github/actions/gate/install" build "$tool/bin"
    - PATH=$tool/bin:$PATH git review-brief gate
