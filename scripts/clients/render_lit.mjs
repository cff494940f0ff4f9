// Opens a page on another loopback port in Chromium, which renders from `serve` with @a2ui/lit.
// It must display every text that `render` gives for the records of examples/traffic.jsonl.
//
// Usage: node render_lit.mjs PROGRAM DATASET
//
// Chromium is taken from the environment variable CHROMIUM, or else from PATH.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { runForJsonLines, withServer } from './programs.mjs';

const [program, dataset] = process.argv.slice(2);
const entryPoints = [join(import.meta.dirname, 'lit_page.mjs')];
const [script] = buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles;

/** Serves the page, opens it, and returns what it posts. */
async function runPage(agentUrl) {
  const { promise, resolve, reject } = Promise.withResolvers();
  await using server = createServer(async (request, response) => {
    if (request.url === '/result') resolve(await json(request));
    const isScript = request.url === '/page.js';
    response.writeHead(200, { 'content-type': isScript ? 'text/javascript' : 'text/html' });
    response.end(isScript ? script.text : '<meta charset="utf-8"><body><script type="module" src="/page.js"></script>');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const profile = mkdtempSync(join(tmpdir(), 'chromium-'));
  const flags = [
    '--headless',
    '--disable-gpu',
    '--no-first-run',
    '--no-proxy-server',
    '--disable-background-networking',
    '--disable-component-update',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    `--user-data-dir=${profile}`,
    ...(process.geteuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const pageUrl = `http://127.0.0.1:${server.address().port}/?agent=${agentUrl}`;
  const browser = spawn(process.env.CHROMIUM ?? 'chromium', [...flags, pageUrl], { stdio: 'ignore', timeout: 50_000 });
  const exit = once(browser, 'exit').then(() => reject(new Error('Chromium exited before the page reported')), reject);
  try {
    return await promise;
  } finally {
    browser.kill();
    await exit;
    rmSync(profile, { recursive: true, maxRetries: 10 });
  }
}

const listTexts = ({ props, children }) => [...(props.text ? [props.text] : []), ...children.flatMap(listTexts)];

await withServer(program, ['serve', '--port', '0', '--duration', '60s', dataset], async (agentUrl) => {
  const { error, ...displayed } = await runPage(agentUrl);
  assert.equal(error, undefined);
  const records = runForJsonLines(program, 'render', '--json', dataset);
  for (const [id, actual] of Object.entries(displayed)) {
    const { surfaces } = records.find((record) => record.id === id);
    const expectedTexts = Object.values(surfaces).flatMap(({ tree }) => listTexts(tree));
    assert(expectedTexts.length > 0);
    for (const text of expectedTexts) assert(actual.includes(text), `${id} lacks "${text}": ${actual}`);
    console.log(`@a2ui/lit in Chromium, ${id}: ${expectedTexts.length} texts displayed`);
  }
  // One stream for EventSource, which must not replay it, and two A2A turns.
  assert.equal((await (await fetch(`${agentUrl}/stats`)).json()).streams, 3);
});
