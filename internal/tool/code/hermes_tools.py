"""The agent's tools, for the script that this module then runs."""

from __future__ import annotations

import json
import linecache
import os
import re
import shlex
import sys
import threading
import time
import traceback
import types
from typing import Any, Callable, Dict, TypeVar

__all__ = [
    "terminal", "read_file", "write_file", "patch", "search_files", "web_search", "web_extract",
    "json_parse", "shell_quote", "retry",
]

Result = Dict[str, Any]
T = TypeVar("T")

_answers = os.fdopen(6, "rb")
_questions = os.fdopen(7, "wb")
_turn = threading.Lock()
_pid = os.getpid()
_MAX_QUESTION = 4 << 20


def _ask(question: Result) -> Any:
    if os.getpid() != _pid:
        raise RuntimeError("only the script's own process can call tools; use threads, not processes")
    line = json.dumps(question, default=os.fspath, allow_nan=False).encode() + b"\n"
    if len(line) >= _MAX_QUESTION:
        raise ValueError("the arguments of a tool call must be under 4 MiB; use open() for a large file")
    with _turn:
        _questions.write(line)
        _questions.flush()
        answer = _answers.readline()
    if not answer:
        raise RuntimeError("Assay no longer answers this script's calls")
    return json.loads(answer)


def _call(tool: str, empty: Result, **args: Any) -> Result:
    """Calls a tool. empty holds the keys that its result has even if it failed."""
    answer = _ask({"tool": tool, "args": {name: value for name, value in args.items() if value is not None}})
    facts = answer.pop("facts", {})
    return {**empty, **answer, **facts, "truncated": bool(answer.get("truncated") or facts.get("truncated"))}


def terminal(command: str, timeout: float | None = None, workdir: str | None = None) -> Result:
    result = _call("terminal", {"output": "", "exit_code": -1}, command=command, timeout=timeout, workdir=workdir)
    if result["exit_code"] >= 0 or "error" not in result:  # a command that ran to its end is no error
        result["error"] = None
    return result


def read_file(path: str, offset: int = 1, limit: int = 500) -> Result:
    return _call("read_file", {"content": "", "total_lines": 0}, path=path, offset=offset, limit=limit)


def write_file(path: str, content: str, cross_profile: bool = False) -> Result:
    result = _call("write_file", {}, path=path, content=content)
    result["bytes_written"] = len(str(content).encode(errors="replace")) if result["success"] else 0
    return result


def patch(
    path: str | None = None, old_string: str | None = None, new_string: str | None = None, replace_all: bool = False,
    mode: str = "replace", patch: str | None = None, cross_profile: bool = False,
) -> Result:
    return _call(
        "patch", {"diff": "", "files_modified": []},
        path=path, old_string=old_string, new_string=new_string, replace_all=replace_all, mode=mode, patch=patch,
    )


def search_files(
    pattern: str, target: str = "content", path: str = ".", file_glob: str | None = None, limit: int = 50,
    offset: int = 0, output_mode: str = "content", context: int = 0,
) -> Result:
    return _call(
        "search_files", {"matches": [], "files": [], "counts": {}, "total_count": 0},
        pattern=pattern, target=target, path=path, file_glob=file_glob, limit=limit, offset=offset,
        output_mode=output_mode, context=context,
    )


def web_search(query: str, limit: int = 5) -> Result:
    result = _call("web_search", {}, query=query, limit=limit)
    hits = re.findall(r"^(\d+)\. (.*)\n   (.*)\n   (.*)$", result.get("text", ""), re.MULTILINE)
    web = [{"position": int(n), "title": title, "url": url, "description": about} for n, title, url, about in hits]
    return {**result, "data": {"web": web}}


def web_extract(urls: list[str], char_limit: int | None = None) -> Result:
    """Makes a call for each page, so that each has a result of its own."""
    pages = []
    for url in [urls] if isinstance(urls, str) else urls:
        result = _call("web_extract", {}, urls=[url], char_limit=char_limit)
        content = result.get("text", "").partition("\n\n")[2]  # after the line with its address
        heading = re.search(r"^(?:Title:|#) (.*)$", content, re.MULTILINE)
        pages.append({
            "url": url, "title": heading[1] if heading else "", "content": content,
            "error": result.get("error"), "truncated": result["truncated"],
        })
    if pages and all(page["error"] for page in pages):
        return {"success": False, "error": pages[0]["error"], "results": pages}
    return {"success": True, "results": pages}


def json_parse(text: str) -> Any:
    """Like json.loads, but allows control characters in strings."""
    return json.loads(text, strict=False)


def shell_quote(s: str) -> str:
    return shlex.quote(s)


def retry(fn: Callable[[], T], max_attempts: int = 3, delay: float = 2) -> T:
    """Calls fn until it does not raise, and doubles the wait each time."""
    for failures in range(max_attempts - 1):
        try:
            return fn()
        except Exception:
            time.sleep(delay * 2**failures)
    return fn()


def _run(source: str) -> None:
    name = "script.py"
    for pipe in (_answers, _questions):
        os.set_inheritable(pipe.fileno(), False)
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)  # so that tracebacks quote it
    script = types.ModuleType("__main__")
    vars(script).update(json_parse=json_parse, shell_quote=shell_quote, retry=retry, __file__=name)
    sys.modules["__main__"], sys.argv = script, [name]
    sys.path.insert(0, "")
    try:
        exec(compile(source, name, "exec", dont_inherit=True), vars(script))
    except Exception as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        sys.exit(1)
