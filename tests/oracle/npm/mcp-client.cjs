// usage: node mcp-client.cjs NPM-FOLDER COMMAND...
// Drives the server that COMMAND starts with the official SDK. Standard input is a JSON list of
// tool calls. Prints a line with the list of tools, and then a line with each call's answer.

const fs = require('node:fs');
const path = require('node:path');

const [folder, command, ...args] = process.argv.slice(2);
const load = require('node:module').createRequire(path.resolve(folder, 'package.json'));
const { Client } = load('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = load('@modelcontextprotocol/sdk/client/stdio.js');

async function main() {
  const client = new Client({ name: 'approver-1@example.com', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  await client.ping();
  console.log(JSON.stringify(await client.listTools()));
  for (const call of JSON.parse(fs.readFileSync(0, 'utf8'))) {
    const answer = await client.callTool(call).catch((error) => ({ code: error.code }));
    console.log(JSON.stringify(answer));
  }
  await client.close();
}

main();
