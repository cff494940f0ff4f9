// Puts @ag-ui/a2ui-middleware between `serve` and `load --client`. The relay must pass, and must be
// caught if it drops, reorders or corrupts one message. Also merges the HDR logs of two shards.
//
// Usage: node relay_ag_ui.mjs PROGRAM DATASET

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { A2UIMiddleware } from '@ag-ui/a2ui-middleware';
import { HttpAgent } from '@ag-ui/client';
import hdr from 'hdr-histogram-js';
import { runForReport, withServer } from './programs.mjs';

const [program, dataset] = process.argv.slice(2);
const isComponentUpdate = (message) => 'updateComponents' in message;

/** Each changes one message of a snapshot. */
const faults = {
  drop: (messages) => messages.toSpliced(messages.findLastIndex(isComponentUpdate), 1),
  reorder: ([first, ...others]) => [...others, first],
  corrupt: (messages) => JSON.parse(JSON.stringify(messages).replace('"text":"', '"text":"?')),
};

/** Runs the middleware for each request. The request's path names the fault, if there is one. */
function createRelay(agentUrl) {
  return createServer(async (request, response) => {
    const applyFault = faults[request.url.slice(1)] ?? ((messages) => messages);
    const agent = new HttpAgent({ url: `${agentUrl}/ag-ui` });
    const events = new A2UIMiddleware({ injectA2UITool: true }).run(await json(request), agent);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    events.subscribe({
      next(event) {
        const messages = event.content?.a2ui_operations;
        const sent = messages ? { ...event, content: { a2ui_operations: applyFault(messages) } } : event;
        response.write(`data: ${JSON.stringify(sent)}\n\n`);
      },
      error: (error) => response.destroy(error),
      complete: () => response.end(),
    });
  });
}

async function checkShardLogs(url) {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'hdr-'));
  const merged = hdr.build({ numberOfSignificantValueDigits: 3 });
  let requestCount = 0;
  for (const shard of ['1/2', '2/2']) {
    const path = join(directory.path, 'latency.hlog');
    const flags = ['--client', 'ag-ui', '--sessions', '4', '--shard', shard, '--hdr-log', path];
    requestCount += (await runForReport(program, 'load', url, dataset, ...flags)).requests;
    const reader = new hdr.HistogramLogReader(readFileSync(path, 'utf8'));
    for (let interval; (interval = reader.nextIntervalHistogram()); ) {
      if (interval.tag === 'NO TAG') merged.add(interval);
    }
  }
  assert(requestCount > 0);
  assert.equal(merged.totalCount, requestCount);
  console.log(`hdr-histogram-js: ${requestCount} latencies merged from two shards`);
}

const serveFlags = ['--port', '0', '--duration', '60s', '--ag-ui-events', 'tool-call'];
await withServer(program, ['serve', ...serveFlags, dataset], async (agentUrl) => {
  await using relay = createRelay(agentUrl).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  const url = `http://127.0.0.1:${relay.address().port}`;
  const runClient = (path) => runForReport(program, 'load', `${url}/${path}`, dataset, '--client', 'ag-ui');

  const report = await runClient('');
  assert.deepEqual(report.errors_by_cause, {});
  assert.equal(report.sessions_completed, report.records.played);
  assert.equal(report.time_to_first_render_ms.count, report.requests);
  console.log(`@ag-ui/a2ui-middleware: ${report.requests} runs verified`);

  for (const name of Object.keys(faults)) {
    const { passed, sessions, errors_by_cause: causes } = await runClient(name);
    assert.equal(passed, false);
    assert.equal((causes.invalid_stream ?? 0) + (causes.state_mismatch ?? 0), sessions, name);
    console.log(`@ag-ui/a2ui-middleware, ${name}: caught as ${JSON.stringify(causes)}`);
  }
  await checkShardLogs(url);
});
