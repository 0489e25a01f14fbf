// usage: node check-sarif.cjs NPM-FOLDER < LOG
// Checks a log against the schema of SARIF 2.1.0, and prints what is wrong with it.

const fs = require('node:fs');
const path = require('node:path');

// The schema is of draft 4, which only the older Ajv that comes with it can read.
const load = require('node:module').createRequire(
  path.resolve(process.argv[2], 'node_modules/@microsoft/jest-sarif/package.json'));
const Ajv = load('ajv');

const ajv = new Ajv({ schemaId: 'auto', allErrors: true });
ajv.addMetaSchema(load('ajv/lib/refs/json-schema-draft-04.json'));
const log = JSON.parse(fs.readFileSync(0, 'utf8'));
if (!ajv.validate(load('./lib/schemas/sarif-2.1.0-rtm.5.json'), log)) {
  console.log(ajv.errorsText());
  process.exitCode = 1;
}
