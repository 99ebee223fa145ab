
# git's own completion calls this for `git review-brief`.
_git_review_brief() {
    local at=1
    while [ "$at" -lt "$COMP_CWORD" ] && [ "${COMP_WORDS[at]}" != review-brief ]; do
        at=$((at + 1))
    done
    local COMP_CWORD=$((COMP_CWORD - at))
    local COMP_WORDS=(git-review-brief "${COMP_WORDS[@]:at+1}")
    local complete
    complete=$(complete -p git-review-brief | sed 's/.*-F \([^ ]*\).*/\1/')
    "$complete" git-review-brief "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
}
