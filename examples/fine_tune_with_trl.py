"""Fine-tune a small language model on tic-tac-toe, and score it on held-out positions.

It needs `pip install trl`. Usage: python fine_tune_with_trl.py MODEL [STEPS]
MODEL is a name or a folder, such as HuggingFaceTB/SmolLM2-135M-Instruct or distilbert/distilgpt2.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

# Hugging Face's libraries read these as they are imported. Only the model is then fetched.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL reports each trainer that is made
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # a request to convert old weights

from datasets import load_dataset
from transformers import pipeline
from trl import SFTConfig, SFTTrainer

import connectgen

model = sys.argv[1]
steps = int(sys.argv[2]) if sys.argv[2:] else 70
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)

# A short prompt trains faster on a CPU. No held-out position, nor its mirror image, is trained on.
(folder / "prompt.txt").write_text("Tic-tac-toe.\n{board}\n{side} plays:\n")
connectgen.write(
    connectgen.generate("tictactoe", 20_000, player=1, seed=1), folder / "games.parquet"
)
export = "export games.parquet --as text --template prompt.txt --label perfect --unique --shuffle"
export += " --split 85,15 --split-by position -o rows/ -q"
subprocess.run([sys.executable, "-m", "connectgen", *export.split()], cwd=folder, check=True)
rows = load_dataset(str(folder / "rows"), cache_dir=str(folder / "cache"))
test = rows["test"][:]

settings = SFTConfig(
    str(folder / "run"),
    max_steps=steps,
    per_device_train_batch_size=16,
    learning_rate=3e-4,
    warmup_steps=steps // 20,
    bf16=False,
    gradient_checkpointing=False,
    save_strategy="no",
    report_to="none",
)
trainer = SFTTrainer(model, settings, train_dataset=rows["train"])


def score(when):
    """One token is enough for a digit, which spares the untrained model from having to stop."""
    trainer.processing_class.padding_side = "left"
    write = pipeline("text-generation", trainer.model.eval(), tokenizer=trainer.processing_class)
    asked = {"max_new_tokens": 1, "do_sample": False, "return_full_text": False, "batch_size": 32}
    answers = [each[0]["generated_text"] for each in write(test["prompt"], **asked)]
    rewards = connectgen.reward(answers, **test)
    legal, right = (sum(each >= least for each in rewards) / len(rewards) for least in (0, 1))
    print(f"{when}: {legal:.1%} legal, {right:.1%} right")


chance = [len(best) / len(legal) for best, legal in zip(test["best"], test["legal"], strict=True)]
print(f"{len(chance)} held-out positions. A random legal move is right in {mean(chance):.1%}.")
score("Before")
trainer.train()
score("After")
