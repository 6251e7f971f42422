"""Makes the calls in argv[2] of `argv[1] mcp serve` with the official client, and prints the answers as JSON."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import Implementation


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=["mcp", "serve"], env=dict(os.environ))
    async with Client(server, client_info=Implementation(name="python-client", version="1")) as client:
        answers = [" ".join(sorted(tool.name for tool in (await client.list_tools()).tools))]
        for name, arguments in json.loads(sys.argv[2]):
            result = await client.call_tool(name, arguments)
            answers.append(("failed: " if result.is_error else "") + result.content[0].text)
    print(json.dumps(answers))


asyncio.run(main())
