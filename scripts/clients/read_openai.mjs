// Reads the chat route of `serve` with the `openai` client, and compares each turn with the dataset,
// whose rows are chat transcripts.
//
// Usage: node read_openai.mjs PROGRAM DATASET

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import OpenAI from 'openai';
import { withServer } from './programs.mjs';

const [program, dataset] = process.argv.slice(2);
const rows = readFileSync(dataset, 'utf8').trimEnd().split('\n').map((line) => JSON.parse(line));

await withServer(program, ['serve', '--port', '0', '--duration', '60s', dataset], async (url) => {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'unused', maxRetries: 0 });
  const [{ id: model }] = (await client.models.list()).data;
  const stream_options = { include_usage: true };
  const requestWhole = (messages) => client.chat.completions.create({ model, messages });
  const requestStream = (messages) =>
    client.chat.completions.stream({ model, messages, stream_options }).finalChatCompletion();

  let turnCount = 0;
  for (const request of [requestWhole, requestStream]) {
    for (const { messages } of rows) {
      for (const [index, { role, content }] of messages.entries()) {
        if (role !== 'assistant') continue;
        const { choices: [choice], usage } = await request(messages.slice(0, index));
        assert.deepEqual([choice.message.content, choice.finish_reason], [content, 'stop']);
        assert(usage.completion_tokens > 0);
        turnCount += 1;
      }
    }
  }
  assert(turnCount > 0);
  await assert.rejects(requestWhole(undefined), OpenAI.BadRequestError);
  console.log(`openai: ${turnCount} completions equal`);
});
