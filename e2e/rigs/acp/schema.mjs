// Checks a transcript against the schema that ACP's SDK publishes.
import assert from 'node:assert/strict';
import schema from 'acp-sdk/schema/v1/schema.unstable.json' with { type: 'json' };
import Ajv from 'ajv8/dist/2020.js';

const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, 'acp');
const definition = (method, kinds) =>
  Object.keys(schema.$defs).find((name) => schema.$defs[name]['x-method'] === method && kinds.test(name));

/** Every message from `side` fits its method's definition. Only the agents' own extensions may have none. */
export function assertValidAcp(lines, side) {
  const asked = new Map();
  let checked = 0;
  for (const { from, msg } of lines) {
    if (from !== side && msg?.method) asked.set(msg.id, msg.method);
    if (from !== side || msg.error) continue;
    const method = msg.method ?? asked.get(msg.id);
    const name = definition(method, msg.method ? /(Request|Notification)$/ : /Response$/);
    assert.equal(msg.jsonrpc, '2.0');
    if (!name && /^(_|qwen\/)/.test(method)) continue;
    assert.ok(name, `ACP has no ${method}`);
    assert.ok(ajv.validate(`acp#/$defs/${name}`, msg.params ?? msg.result), `${JSON.stringify(msg)}: ${ajv.errorsText()}`);
    checked += 1;
  }
  assert.ok(checked > 0);
}
