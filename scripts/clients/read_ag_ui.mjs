// Reads `serve` with @ag-ui/client, and compares each turn with `replay`.
//
// Usage: node read_ag_ui.mjs PROGRAM DATASET

import assert from 'node:assert/strict';
import { HttpAgent } from '@ag-ui/client';
import { runForJsonLines, withServer } from './programs.mjs';

const [program, dataset] = process.argv.slice(2);

const records = new Map();
for (const { id, turn, text = '', a2ui = [] } of runForJsonLines(program, 'replay', '--json', dataset)) {
  if (!records.has(id)) records.set(id, []);
  const turns = records.get(id);
  turns[turn] ??= { text: '', operations: [] };
  const expected = turns[turn];
  expected.text += text;
  expected.operations.push(...a2ui);
}

// The client logs a warning for each event that it ignores.
console.warn = (...args) => assert.fail(args.join(' '));

await withServer(program, ['serve', '--port', '0', '--duration', '60s', dataset], async (url) => {
  let messageCount = 0;
  for (const turns of records.values()) {
    const agent = new HttpAgent({ url: `${url}/ag-ui` });
    for (const expected of turns) {
      const { newMessages } = await agent.runAgent();
      const textMessages = newMessages.filter(({ role }) => role === 'assistant');
      const surfaces = newMessages.filter(({ activityType }) => activityType === 'a2ui-surface');
      const text = textMessages.map(({ content }) => content).join('');
      const operations = surfaces.flatMap(({ content }) => content.a2ui_operations);
      // `serve` deletes a surface before a later turn creates it again.
      const isInserted = ({ deleteSurface }, index) =>
        deleteSurface && deleteSurface.surfaceId === operations[index + 1]?.createSurface?.surfaceId;
      assert.deepEqual({ text, operations: operations.filter((...args) => !isInserted(...args)) }, expected);
      messageCount += operations.length;
    }
  }
  assert(messageCount > 0);
  console.log(`@ag-ui/client: ${messageCount} messages equal`);
});
