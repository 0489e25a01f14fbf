// usage: node mcp-client.cjs NPM-FOLDER PROTOCOL COMMAND...
// Drives the server that COMMAND starts with the official SDK. Standard input is a JSON list of
// tool calls. Prints a line with the list of tools, and then a line with each call's answer.

const fs = require('node:fs');
const path = require('node:path');

const [folder, protocol, command, ...args] = process.argv.slice(2);
const load = require('node:module').createRequire(path.resolve(folder, 'package.json'));
// Only version 2 of the SDK speaks the revision without a handshake.
const stateless = protocol === '2026-07-28';
const { Client } = load(`@modelcontextprotocol/${stateless ? 'client' : 'sdk/client/index.js'}`);
const { StdioClientTransport } =
  load(`@modelcontextprotocol/${stateless ? 'client/stdio' : 'sdk/client/stdio.js'}`);

async function main() {
  const options = stateless ? { versionNegotiation: { mode: { pin: protocol } } } : {};
  const client = new Client({ name: 'approver-1@example.com', version: '1' }, options);
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  if (!stateless) await client.ping();
  console.log(JSON.stringify(await client.listTools()));
  for (const call of JSON.parse(fs.readFileSync(0, 'utf8'))) {
    const answer = await client.callTool(call).catch((error) => ({ code: error.code }));
    console.log(JSON.stringify(answer));
  }
  await client.close();
}

main();
