"""The embedded back end beside llama-cpp-python, on the same recorded prompts, in one run.

    CMAKE_ARGS=-DGGML_NATIVE=ON pip install --no-binary llama-cpp-python llama-cpp-python
    python eval/backend_speed.py RUN MODEL.gguf [--limit 32]

RUN is a stored `tablellm eval` run of `auto` with the default model. MODEL.gguf is the same model in Q8_0, from
llama.cpp's `convert_hf_to_gguf.py --outtype q8_0`. Both sides get the same tokens in the run's order, keep the prefix
that a prompt shares with the last, and write one greedy reply with no grammar. Loading is not timed.
"""

import argparse
import os
import time
from collections.abc import Callable

from llama_cpp import Llama

from tablellm.eval import read_run
from tablellm.models.base import Message, Request
from tablellm.models.local.model import LocalModel
from tablellm.settings import DEFAULT_MODEL

MAX_TOKENS = 120


def recorded_requests(run: str, limit: int) -> list[Request]:
    steps = [step for record in read_run(run).records for step in record.trace if step["stage"] == "generate"]
    prompts = (tuple(Message(**message) for message in step["detail"]["messages"]) for step in steps[:limit])
    return [Request(messages, max_tokens=MAX_TOKENS) for messages in prompts]


def timed(name: str, reply: Callable[[Request], str], requests: list[Request]) -> tuple[float, list[str]]:
    reply(Request((Message("user", "Hello"),), max_tokens=2))
    started = time.perf_counter()
    texts = [reply(request).strip() for request in requests]
    rate = 60 * len(requests) / (time.perf_counter() - started)
    print(f"{name}: {rate:.1f} a minute", flush=True)
    return rate, texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("gguf")
    parser.add_argument("--limit", type=int, default=32)
    args = parser.parse_args()
    requests = recorded_requests(args.run, args.limit)
    model = LocalModel(DEFAULT_MODEL.removeprefix("local:"))
    cores = len(os.sched_getaffinity(0))
    llama = Llama(args.gguf, n_ctx=2048, n_threads=cores, n_threads_batch=cores, flash_attn=True, verbose=False)

    def by_llama(request: Request) -> str:
        tokens = model.tokenizer.encode_chat(request.messages)
        reply = llama.create_completion(tokens, max_tokens=request.max_tokens, temperature=0, repeat_penalty=1)
        return reply["choices"][0]["text"]

    theirs, their_texts = timed("llama-cpp-python", by_llama, requests)
    ours, our_texts = timed("embedded", lambda request: model.complete(request).completions[0].text, requests)
    same = sum(left == right for left, right in zip(our_texts, their_texts, strict=True))
    print(f"{ours / theirs:.2f} times as fast; {same} of {len(requests)} replies are the same text")


if __name__ == "__main__":
    main()
