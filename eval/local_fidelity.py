"""How closely the tuned int8 path follows fp32, and whether its shortcuts change greedy text.

python eval/local_fidelity.py DATA/everyday

It holds the model three times over, and needs about 16 GB.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import torch

import tablellm
from tablellm.models.local.model import LocalModel
from tablellm.models.local.tuned import TunedRunner
from tablellm.pipeline import Pipeline
from tablellm.settings import DEFAULT_MODEL

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("data", type=Path, help="a folder with questions.jsonl and files/")
parser.add_argument("--model", default=DEFAULT_MODEL)
parser.add_argument("--files", type=int, default=6, help="two questions are taken from each")
args = parser.parse_args()

name = args.model.removeprefix("local:")
tuned, exact = LocalModel(name, device="cpu"), LocalModel(name, tuned=False, device="cpu")
unaided = TunedRunner(tuned.checkpoint, tuned.tokenizer, shortcuts=False)
pipeline = Pipeline(model=tuned)
by_file: dict[str, list[str]] = {}
for line in (args.data / "questions.jsonl").read_text(encoding="utf-8").splitlines():
    item = json.loads(line)
    by_file.setdefault(item["file"], []).append(item["question"])

same_tokens, same_reply_tokens, same_texts = [], [], []
for file, questions in list(by_file.items())[: args.files]:
    db = tablellm.load(args.data / "files" / file)
    for question in questions[4:6]:
        request = replace(pipeline.preview(db, question), n=1)
        prompt = tuned.tokenizer.encode_chat(request.messages)
        aided = tuned.complete(request).completions[0]
        [plain], _ = unaided.generate(prompt, request)
        same_texts.append(aided.text == plain.text)
        if aided.text != plain.text:
            print(f"differs: {aided.text} ({aided.logprob:.2f}) | {plain.text} ({plain.logprob:.2f})")
    tokens = prompt + tuned.tokenizer.encode(aided.text)
    network = tuned.runner.network
    with torch.inference_mode():
        found = network.read_prompt(network.new_memory(), tokens, outputs=len(tokens)).argmax(-1)
        expected = exact.runner.model(torch.tensor([tokens])).logits[0].argmax(-1)
    same_tokens += (found == expected).tolist()
    same_reply_tokens += (found == expected)[len(prompt) - 1 :].tolist()

for label, results in [
    ("same next token as fp32", same_tokens),
    ("  within replies", same_reply_tokens),
    ("same greedy text without prefix reuse and drafts", same_texts),
]:
    print(f"{label}: {sum(results)} of {len(results)} ({sum(results) / len(results):.1%})")
