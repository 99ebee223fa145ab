// Reads the mock's exchanges on standard input, and fails unless each fits GitHub's published schemas.
const assert = require("node:assert");
const fs = require("node:fs");
const path = require("node:path");
const Ajv = require("ajv");
const { buildSchema, graphqlSync } = require("graphql");

const published = (file) => fs.readFileSync(path.join(process.env.NODE_PATH, "@octokit", file), "utf8");
const graph = buildSchema(published("graphql-schema/schema.graphql"), { assumeValid: true });
const rest = JSON.parse(published("openapi/generated/api.github.com.json"));
const plain = (value) => JSON.parse(JSON.stringify(value));

// Running the query over the mock's answer gives that answer back only if it has exactly the fields
// that were asked for, each of its type.
function checkGraphql({ input, answer }) {
  const result = graphqlSync({
    schema: graph,
    source: input.query,
    variableValues: input.variables,
    rootValue: answer.data,
  });
  assert.ifError(result.errors?.[0]);
  assert.deepStrictEqual(plain(result.data), answer.data);
}

const resolved = (node) => node.$ref?.split("/").slice(1).reduce((at, key) => at[key], rest) ?? node;

// The part of a schema that `value` uses. A key that the schema lacks is an error. The mock's answers
// leave out the fields that the product does not read, so only a request needs every required key.
function narrowed(node, value, isRequest) {
  const { properties, items, required, type, nullable, enum: choices } = resolved(node);
  const schema = { type, nullable, enum: choices, required: isRequest ? required : undefined };
  if (Array.isArray(value)) {
    schema.items = value.length ? value.map((entry) => narrowed(items, entry, isRequest)) : undefined;
  } else if (value && typeof value === "object") {
    const known = Object.keys(value).filter((key) => properties?.[key]);
    schema.properties = Object.fromEntries(known.map((key) => [key, narrowed(properties[key], value[key], isRequest)]));
    schema.additionalProperties = false;
  }
  return plain(schema);
}

function checkBody(description, value, isRequest) {
  const ajv = new Ajv({ strict: false });
  const schema = narrowed(resolved(description).content["application/json"].schema, value, isRequest);
  assert(ajv.validate(schema, value), ajv.errorsText());
}

function checkRest({ method, path: target, input, status, answer }) {
  const [route, query] = `/${target}`.split("?");
  const fits = (template) => new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}$`).test(route);
  const operation = rest.paths[Object.keys(rest.paths).find(fits)]?.[method.toLowerCase()];
  assert(operation, "there is no such operation");
  for (const name of new URLSearchParams(query).keys()) {
    assert(operation.parameters.some((known) => resolved(known).name === name), `no parameter ${name}`);
  }
  if (method === "POST") {
    checkBody(operation.requestBody, input, true);
  }
  checkBody(operation.responses[status], answer, false);
}

for (const exchange of JSON.parse(fs.readFileSync(0, "utf8"))) {
  try {
    (exchange.path === "graphql" ? checkGraphql : checkRest)(exchange);
  } catch (error) {
    console.error(`${error.message}\nin ${JSON.stringify(exchange)}`);
    process.exit(1);
  }
}
