"""A model that replies from a script. It proves a pipeline's logic, never its accuracy."""

import threading

from tablellm.models.base import Abilities, Completion, Model, Reply, Usage


class ScriptedModel(Model):
    """Each call takes the next item: a text, a Completion, a list of those, an exception, or a function of the request.

    With `repeat`, the last item serves every later call.
    """

    name = "scripted:test"

    def __init__(self, *script, repeat=False, **abilities):
        self.script = list(script)
        self.repeat = repeat
        self.requests = []
        self._abilities = Abilities(**abilities)
        self._lock = threading.Lock()

    @property
    def abilities(self):
        return self._abilities

    @property
    def prompts(self):
        return ["\n".join(message.content for message in request.messages) for request in self.requests]

    def complete(self, request):
        with self._lock:
            self.requests.append(request)
            assert self.script, f"the script has no reply left for: {request.messages[-1].content}"
            item = self.script[0] if self.repeat and len(self.script) == 1 else self.script.pop(0)
        if isinstance(item, BaseException):
            raise item
        if callable(item):
            item = item(request)
        texts = item if isinstance(item, list) else [item]
        completions = tuple(Completion(text) if isinstance(text, str) else text for text in texts)
        prompt_tokens = sum(self.count_tokens(message.content) for message in request.messages)
        completion_tokens = sum(self.count_tokens(completion.text) for completion in completions)
        return Reply(completions, Usage(calls=1, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens))
