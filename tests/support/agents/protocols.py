"""The four model APIs, as far as the agent CLIs need them."""

import json
from dataclasses import dataclass
from itertools import takewhile
from uuid import uuid4


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict


class Anthropic:
    path = r"/messages(\?|$)"

    def news(self, request):
        return _since(request["messages"], lambda message: message["role"] == "assistant")

    def shell(self, request, command, verb):
        return Call("Bash", {"command": command, "run_in_background": verb == "START"})

    def say(self, text):
        delta = {"type": "text_delta", "text": text}
        return self._message({"type": "text", "text": ""}, delta, "end_turn")

    def call(self, call):
        block = {"type": "tool_use", "id": _id("toolu"), "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        return self._message(block, delta, "tool_use")

    def _message(self, block, delta, stop):
        usage = {"input_tokens": 10, "output_tokens": 5}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": "mock"}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    path = r"/responses$"

    def news(self, request):
        return _since(
            request["input"],
            lambda item: item.get("role") == "assistant" or item.get("type") == "function_call",
        )

    def shell(self, request, command, verb):
        approval = {"sandbox_permissions": "require_escalated", "justification": "A test."}
        arguments = {"cmd": command, "yield_time_ms": 1000 if verb == "START" else 30_000}
        return Call("exec_command", arguments | (approval if verb == "ESCALATE" else {}))

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        return self._response(type="message", role="assistant", id=_id("msg"), content=content)

    def call(self, call):
        arguments = json.dumps(call.arguments)
        return self._response(
            type="function_call", call_id=_id("call"), name=call.tool, arguments=arguments
        )

    def _response(self, **item):
        response = {"id": _id("resp")}
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]


class GenerateContent:
    path = r":streamGenerateContent"

    def news(self, request):
        return _since(request["contents"], lambda content: content["role"] == "model")

    def shell(self, request, command, verb):
        return Call("run_shell_command", {"command": command, "is_background": verb == "START"})

    def say(self, text):
        return self._candidate({"text": text})

    def call(self, call):
        return self._candidate({"functionCall": {"name": call.tool, "args": call.arguments}})

    def _candidate(self, part):
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
        return [{"candidates": [candidate], "usageMetadata": usage}]


class ChatCompletions:
    path = r"/chat/completions$"

    def news(self, request):
        return _since(request["messages"], lambda message: message["role"] == "assistant")

    def shell(self, request, command, verb):
        offered = {tool["function"]["name"] for tool in request["tools"]}
        if "shell" in offered:
            return Call("shell", {"command": command, "background": verb == "START"})
        command = f"nohup {command} >/dev/null 2>&1 &" if verb == "START" else command
        return Call("bash", {"command": command, "description": "A test."})

    def say(self, text):
        return self._chunks({"content": text}, "stop")

    def call(self, call):
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        calls = [{"index": 0, "id": _id("call"), "type": "function", "function": function}]
        return self._chunks({"tool_calls": calls}, "tool_calls")

    def _chunks(self, delta, finish):
        chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "m"}
        choices = [
            {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": None},
            {"index": 0, "delta": {}, "finish_reason": finish},
        ]
        return [*(chunk | {"choices": [choice]} for choice in choices), "[DONE]"]


PROTOCOLS = [Anthropic(), Responses(), GenerateContent(), ChatCompletions()]


def _since(history, is_the_models):
    return list(takewhile(lambda item: not is_the_models(item), reversed(history)))[::-1]


def _id(prefix):
    return f"{prefix}_{uuid4().hex}"
