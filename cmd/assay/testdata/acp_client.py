"""Drives `assay acp` with the official client, and prints what it was told as JSON lines."""

import asyncio
import json
import os
import sys

import acp
from acp.schema import AllowedOutcome, RequestPermissionResponse, TextContentBlock


def show(kind, value):
    print(kind, json.dumps(value.model_dump(mode="json", by_alias=True, exclude_none=True), sort_keys=True), flush=True)


class Editor:
    def __init__(self):
        self.greeted = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        show("update", update)
        if update.session_update == "available_commands_update":
            self.greeted.set()

    async def request_permission(self, session_id, tool_call, options, **_):
        show("permission", tool_call)
        once = next(option for option in options if option.kind == "allow_once")
        return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=once.option_id))


async def main(binary):
    editor, cwd = Editor(), os.getcwd()
    async with acp.spawn_agent_process(editor, binary, "acp", env=dict(os.environ)) as (agent, _):
        show("initialized", await agent.initialize(protocol_version=acp.PROTOCOL_VERSION))
        session = (await agent.new_session(cwd=cwd, mcp_servers=[])).session_id
        await editor.greeted.wait()
        show("stopped", await agent.prompt(session_id=session, prompt=[TextContentBlock(type="text", text="tidy up")]))
    async with acp.spawn_agent_process(editor, binary, "acp", env=dict(os.environ)) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        listed = await agent.list_sessions(cwd=cwd)
        show("listed", listed)
        await agent.load_session(cwd=cwd, session_id=listed.sessions[0].session_id, mcp_servers=[])
        show("went on", await agent.prompt(session_id=session, prompt=[TextContentBlock(type="text", text="and then?")]))


asyncio.run(asyncio.wait_for(main(sys.argv[1]), 120))
