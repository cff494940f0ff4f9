// The page of render_lit.mjs. It renders two records of the agent with @a2ui/lit, one read with
// EventSource and one over A2A, and posts what they display to its own server.

import { basicCatalog } from '@a2ui/lit/v0_9';
import { MessageProcessor } from '@a2ui/web_core/v0_9';

const EXTENSION_URI = 'https://a2ui.org/a2a-extension/a2ui/v0.9';
const agentUrl = new URLSearchParams(location.search).get('agent');

/** Returns the messages of a conversation, once EventSource has stopped reconnecting. */
function readEventSource(record) {
  const { promise, resolve } = Promise.withResolvers();
  const messages = [];
  const source = new EventSource(`${agentUrl}/stream?record=${record}`);
  source.onmessage = ({ data }) => messages.push(JSON.parse(data));
  source.onerror = () => source.readyState === EventSource.CLOSED && resolve(messages);
  return promise;
}

/** Returns the messages of the next turn. The headers make the browser send a preflight request. */
async function readA2aTurn(record) {
  const params = { message: { contextId: 'page', parts: [] } };
  const response = await fetch(`${agentUrl}/?record=${record}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'x-a2a-extensions': EXTENSION_URI },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'message/send', params }),
  });
  if (response.headers.get('x-a2a-extensions') !== EXTENSION_URI) throw new Error('no extension confirmed');
  const { result } = await response.json();
  return result.status.message.parts.flatMap(({ data }) => data ?? []);
}

async function collectText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.localName === 'style') return '';
  await node.updateComplete;
  const children = [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes];
  return (await Promise.all(children.map(collectText))).join(' ');
}

async function renderMessages(messages) {
  const processor = new MessageProcessor([basicCatalog]);
  const element = document.createElement('a2ui-surface');
  processor.onSurfaceCreated((surface) => (element.surface = surface));
  processor.processMessages(messages);
  document.body.append(element);
  return (await collectText(element)).replaceAll(/\s+/g, ' ');
}

async function renderRecords() {
  const table = await renderMessages(await readEventSource('table'));
  const parcel = await renderMessages([...(await readA2aTurn('parcel')), ...(await readA2aTurn('parcel'))]);
  return { table, parcel };
}

const result = await renderRecords().catch((error) => ({ error: `${error}` }));
await fetch('/result', { method: 'POST', body: JSON.stringify(result) });
