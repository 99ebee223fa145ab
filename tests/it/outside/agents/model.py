"""Runs a command against a scripted model: model.py SCRIPT COMMAND...

It must be started in a new network namespace, with a new HOME and no other environment than PATH.

SCRIPT is JSON: {"logged_in": true, "turns": [{"say": "...", "tool": "name", "input": ...}, ...]}.
A conversation gets the turns in order, and only the last has no tool. The turn "interrupt" presses
Ctrl-C instead of answering. Each request's body is added to ~/requests.jsonl. The model speaks
Anthropic's Messages, OpenAI's Responses and Gemini's API. It fails if a process outlives COMMAND.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HOME = Path.home()
SCRIPT = json.loads(sys.argv[1])
TOKENS = {"input_tokens": 700, "output_tokens": 30}
TOOL_RESULTS = {"tool_result", "function_call_output", "custom_tool_call_output"}
LOG_LOCK = threading.Lock()


def tool_results(value):
    if isinstance(value, list):
        return sum(map(tool_results, value))
    if not isinstance(value, dict):
        return 0
    if "functionResponse" in value or str(value.get("type")) in TOOL_RESULTS:
        return 1
    return tool_results(list(value.values()))


def messages(request, turn, name):
    message = {"id": name, "type": "message", "role": "assistant", "model": request["model"]}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": TOKENS}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn["say"]})]
    if "tool" in turn:
        call = {"type": "tool_use", "id": name, "name": turn["tool"], "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(turn["input"])}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if "tool" in turn else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": TOKENS}
    yield {"type": "message_stop"}


def responses(request, turn, name):
    text = {"type": "output_text", "text": turn["say"], "annotations": []}
    said = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": [text]}
    output = [said]
    if "tool" in turn:
        call = {"id": f"ctc_{name}", "call_id": name, "name": turn["tool"], "input": turn["input"]}
        output.append({"type": "custom_tool_call", **call})
    response = {"id": name, "object": "response", "created_at": 0, "model": request["model"]}
    place = {"output_index": 0, "content_index": 0, "item_id": said["id"]}
    yield {"type": "response.created", "response": {**response, "output": []}}
    yield {"type": "response.output_item.added", "output_index": 0, "item": {**said, "content": []}}
    yield {"type": "response.output_text.delta", "delta": turn["say"], **place}
    for index, item in enumerate(output):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {**TOKENS, "total_tokens": sum(TOKENS.values())}
    usage["input_tokens_details"] = {"cached_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    yield {"type": "response.completed", "response": {**response, "output": output, "usage": usage}}


def gemini(_request, turn, _name):
    parts = [{"text": turn["say"]}]
    if "tool" in turn:
        parts.append({"functionCall": {"name": turn["tool"], "args": turn["input"]}})
    counts = dict(zip(["promptTokenCount", "candidatesTokenCount"], TOKENS.values()))
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": counts}


DIALECTS = {"/messages": messages, "/responses": responses, ":streamGenerateContent": gemini}


class Model(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with LOG_LOCK, open(HOME / "requests.jsonl", "a") as log:
            print(json.dumps(request), file=log)
        path = self.path.partition("?")[0]
        dialect = next((it for end, it in DIALECTS.items() if path.endswith(end)), None)
        if dialect is None:
            return self.send_error(404)
        done = tool_results(request)
        turn = SCRIPT["turns"][min(done, len(SCRIPT["turns"]) - 1)]
        if turn == "interrupt":
            command.send_signal(signal.SIGINT)
            return threading.Event().wait()
        events = list(dialect(request, turn, f"turn_{done}"))
        is_whole = dialect is responses and not request.get("stream")
        self.send_response(200)
        self.send_header("content-type", "application/json" if is_whole else "text/event-stream")
        self.end_headers()
        if is_whole:
            return self.wfile.write(json.dumps(events[-1]["response"]).encode())
        for event in events:
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())


def start_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network has more than a loopback interface, so no agent is started")
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def point_agents_at(url):
    """Writes each agent's own settings, and returns the environment for them all."""
    settings = {
        ".codex/config.toml": f"""
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "OPENAI_API_KEY"
            [analytics]
            enabled = false
            [features]
            apps = false
            plugins = false
        """,
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        },
        ".config/opencode/opencode.json": {
            "enabled_providers": ["anthropic"],
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}},
        },
    }
    for name, content in settings.items():
        (HOME / name).parent.mkdir(parents=True, exist_ok=True)
        (HOME / name).write_text(content if isinstance(content, str) else json.dumps(content))
    environment = {
        "ANTHROPIC_BASE_URL": url,
        "GOOGLE_GEMINI_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "npm_config_offline": "true",
        "npm_config_registry": url,
    }
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]:
        environment[f"OPENCODE_DISABLE_{feature}"] = "1"
    if SCRIPT["logged_in"]:
        environment |= {f"{maker}_API_KEY": "dummy" for maker in ["ANTHROPIC", "OPENAI", "GEMINI"]}
    return environment


def others_on_this_network():
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if int(process.name) != os.getpid() and (process / "ns/net").samefile("/proc/self/ns/net"):
                found.append((process / "cmdline").read_text())
        except OSError:
            pass  # It has ended, or is another user's.
    return found


start_loopback()
server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
agents = point_agents_at(f"http://127.0.0.1:{server.server_port}")
command = subprocess.Popen(sys.argv[2:], env=os.environ | agents)
command.wait()
deadline = time.monotonic() + 20
while left := others_on_this_network():
    if time.monotonic() > deadline:
        sys.exit(f"still running: {left}")
    time.sleep(0.05)
sys.exit(command.returncode)
