// Drives `assay serve` with OpenAI's Node client. The model behind it is obey, in serve_client_test.go.
import assert from "node:assert/strict";
import OpenAI from "openai";
import { zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

const client = new OpenAI();
const model = "assay";
const user = (content) => [{ role: "user", content }];
const Weather = z.object({ city: z.string(), degrees: z.number() });
const oslo = { city: "Oslo", degrees: 3 };
const weather = "json " + JSON.stringify(oslo);
const raises = (kind, code, promise) => assert.rejects(promise, (error) => error instanceof kind && error.code === code);

async function all(stream) {
  const items = [];
  for await (const item of await stream) items.push(item);
  return items;
}

assert.deepEqual((await all(client.models.list())).map((m) => m.id), ["assay"]);
assert.equal((await client.models.retrieve(model)).owned_by, "assay");

const chat = client.chat.completions;
const first = await chat.create({ model, messages: user("say héllo 世界") });
assert.equal(first.choices[0].message.content, "héllo 世界");
assert.equal(first.usage.total_tokens, 107);
const second = await chat.create({ model, messages: [...user("say héllo 世界"), first.choices[0].message, ...user("say more")] });
assert.equal(second.assay.conversation, first.assay.conversation);

const chunks = await all(chat.create({ model, messages: user("run echo hi"), stream: true, stream_options: { include_usage: true } }));
assert.match(chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""), /^Let me see\.\n\nIt gave: hi/);
assert.equal(chunks.at(-2).choices[0].finish_reason, "stop");
assert.ok(chunks.length > 4 && chunks.at(-1).usage.total_tokens > 0);

const asked = { model, messages: user(weather), response_format: zodResponseFormat(Weather, "weather") };
assert.deepEqual((await chat.parse(asked)).choices[0].message.parsed, oslo);
assert.deepEqual((await chat.stream(asked).finalChatCompletion()).choices[0].message.parsed, oslo);

const responses = client.responses;
const one = await responses.create({ model, input: "say one", instructions: "Be brief." });
const two = await responses.create({ model, input: "say two", previous_response_id: one.id });
assert.deepEqual([one.output_text, two.output_text, two.assay.conversation], ["one", "two", one.assay.conversation]);
assert.deepEqual(await responses.retrieve(one.id), one);
await responses.delete(one.id);
await raises(OpenAI.NotFoundError, "response_not_found", responses.retrieve(one.id));

let text = "";
const streamed = await responses.stream({ model, input: "run echo hi" }).on("response.output_text.delta", (event) => (text += event.delta)).finalResponse();
assert.match(text, /It gave: hi/);
assert.equal(streamed.output[0].content[0].text, text);
const shaped = { model, input: weather, text: { format: zodTextFormat(Weather, "weather") } };
assert.deepEqual((await responses.parse(shaped)).output_parsed, oslo);
assert.deepEqual((await responses.stream(shaped).finalResponse()).output_parsed, oslo);

await raises(OpenAI.AuthenticationError, "invalid_api_key", new OpenAI({ apiKey: "wrong" }).models.list());
await raises(OpenAI.BadRequestError, "unsupported_parameter", chat.create({ model, messages: user("say hi"), tools: [{ type: "function", function: { name: "f" } }] }));
await raises(OpenAI.InternalServerError, "turn_failed", chat.create({ model, messages: user("fail once") }));
await raises(OpenAI.APIError, "turn_failed", chat.stream({ model, messages: user("fail") }).finalChatCompletion());
await raises(OpenAI.APIError, "turn_failed", responses.stream({ model, input: "fail" }).finalResponse());
console.log("all passed");
