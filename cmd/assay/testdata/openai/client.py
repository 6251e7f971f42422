"""Drives `assay serve` with OpenAI's Python client. The model behind it is obey, in serve_client_test.go."""
import asyncio
import base64
import contextlib

import openai
import pydantic

# Strict: every answer and every event must fit the client's own types.
client = openai.OpenAI(_strict_response_validation=True)


class Weather(pydantic.BaseModel):
    city: str
    degrees: int


WEATHER = 'json {"city":"Oslo","degrees":3}'
OSLO = Weather(city="Oslo", degrees=3)
PNG = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()


def user(content):
    return [{"role": "user", "content": content}]


@contextlib.contextmanager
def raises(kind, code):
    try:
        yield
    except kind as error:
        assert error.code == code, error
    else:
        raise AssertionError(f"no {kind.__name__}")


assert [model.id for model in client.models.list()] == ["assay"]
assert client.models.retrieve("assay").owned_by == "assay"

chat = client.chat.completions
first = chat.create(model="assay", messages=user("say héllo 世界"))
assert first.choices[0].message.content == "héllo 世界" and first.usage.total_tokens == 107, first
second = chat.create(model="assay", messages=user("say héllo 世界") + [first.choices[0].message] + user("say more"))
assert second.assay["conversation"] == first.assay["conversation"], second
seen = chat.create(model="assay", messages=user([{"type": "text", "text": "say seen"}, {"type": "image_url", "image_url": {"url": PNG}}]))
assert seen.choices[0].message.content == "seen", seen

chunks = list(chat.create(model="assay", messages=user("run echo hi"), stream=True, stream_options={"include_usage": True}))
text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1])
assert text.startswith("Let me see.\n\nIt gave: hi") and len(chunks) > 4, text
assert chunks[-2].choices[0].finish_reason == "stop" and chunks[-1].usage.total_tokens > 0, chunks

assert chat.parse(model="assay", messages=user(WEATHER), response_format=Weather).choices[0].message.parsed == OSLO
with chat.stream(model="assay", messages=user(WEATHER), response_format=Weather) as stream:
    assert stream.get_final_completion().choices[0].message.parsed == OSLO

responses = client.responses
one = responses.create(model="assay", input="say one", instructions="Be brief.")
two = responses.create(model="assay", input=user([{"type": "input_text", "text": "say two"}, {"type": "input_image", "image_url": PNG}]), previous_response_id=one.id)
assert (one.output_text, two.output_text) == ("one", "two") and one.assay["conversation"] == two.assay["conversation"], two
held = responses.create(model="assay", input="say held", store=False)
again = responses.create(model="assay", input=user("say held") + held.output + user("say more"), store=False)
assert again.assay["conversation"] == held.assay["conversation"], again
assert responses.retrieve(one.id) == one
responses.delete(one.id)
with raises(openai.NotFoundError, "response_not_found"):
    responses.retrieve(one.id)

with responses.stream(model="assay", input="run echo hi") as stream:
    text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
    assert "It gave: hi" in text and stream.get_final_response().output_text == text, text
assert responses.parse(model="assay", input=WEATHER, text_format=Weather).output_parsed == OSLO
with responses.stream(model="assay", input=WEATHER, text_format=Weather) as stream:
    assert stream.get_final_response().output_parsed == OSLO

with raises(openai.AuthenticationError, "invalid_api_key"):
    client.with_options(api_key="wrong").models.list()
with raises(openai.BadRequestError, "unsupported_parameter"):
    chat.create(model="assay", messages=user("say hi"), tools=[openai.pydantic_function_tool(Weather)])
with raises(openai.InternalServerError, "turn_failed"):
    chat.create(model="assay", messages=user("fail once"))
with raises(openai.APIError, "turn_failed"):
    list(chat.create(model="assay", messages=user("fail"), stream=True))
with raises(openai.APIError, "turn_failed"):
    list(responses.create(model="assay", input="fail", stream=True))


async def streamed():
    async with openai.AsyncOpenAI() as other:
        stream = await other.chat.completions.create(model="assay", messages=user("say without blocking"), stream=True)
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])


assert asyncio.run(streamed()) == "without blocking"
print("all passed")
