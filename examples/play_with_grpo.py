"""Train a small language model on whole games of tic-tac-toe, with TRL's GRPO and `TextEnv`.

It needs `pip install trl`. Usage: python play_with_grpo.py MODEL [GRPO_STEPS] [LESSONS]
MODEL is a name or a folder, such as HuggingFaceTB/SmolLM2-135M-Instruct. The defaults take minutes
on a CPU, and are far too small for a model to learn to play.

The model moves by calling a tool. One that has no way to call tools is first taught one, from
LESSONS games of random moves.
"""

import os
import sys
import tempfile
from functools import partial

# Hugging Face's libraries read these as they are imported. Only the model is then fetched.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL reports each trainer that is made
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # a request to convert old weights

from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen2_5_chat_template, supports_tool_calling

import connectgen

ROLLOUTS = 4  # games in a group, which share a seed and so an opponent
INSTRUCTION = "Play this game to its end with the tool `move`.\n\n"  # the rules and board follow

model_name = sys.argv[1]
steps = int(sys.argv[2]) if sys.argv[2:] else 3
lessons = int(sys.argv[3]) if sys.argv[3:] else 14
new_env = partial(connectgen.TextEnv, "tictactoe", opponent=1)
scratch = tempfile.TemporaryDirectory()
common = {
    "output_dir": scratch.name,
    "bf16": False,
    "gradient_checkpointing": False,
    "save_strategy": "no",
    "report_to": "none",
}


def lesson(seed):
    """Return a chat in which the assistant plays a whole game, by random legal moves."""
    env = new_env()
    messages = [{"role": "user", "content": INSTRUCTION + env.reset(seed=seed)}]
    while not env.board.done:
        move = env.board.choose(1, seed=seed)
        call = {"type": "function", "function": {"name": "move", "arguments": {"move": move}}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "content": env.move(move)})
    messages.append({"role": "assistant", "content": "Good game."})
    return {"messages": messages, "tools": [get_json_schema(env.move)]}


def show_games(environments, completions, **ignored):
    """Print each game. TRL calls this as a reward function, and it adds nothing to the reward."""
    for env, messages in zip(environments, completions, strict=True):
        results = [each["content"] for each in messages if each["role"] == "tool"]
        endings = [text for text in results if "The game is over" in text]
        ending = endings[0] if endings else "Unfinished."
        print(f"{env.get_reward():+.0f}  {env.board.line:17}  {ending}")
    return [0.0] * len(environments)


model = AutoModelForCausalLM.from_pretrained(model_name, dtype="float32")
tokenizer = AutoTokenizer.from_pretrained(model_name)

# GRPO learns from the differences within a group, and a model that never moves loses every game.
if not supports_tool_calling(tokenizer):
    tokenizer.chat_template = qwen2_5_chat_template  # which marks its messages as SmolLM2's does
    schooling = SFTConfig(
        num_train_epochs=1,
        per_device_train_batch_size=1,
        learning_rate=3e-4,
        assistant_only_loss=True,
        **common,
    )
    chats = Dataset.from_list([lesson(seed) for seed in range(lessons)])
    SFTTrainer(model, schooling, train_dataset=chats, processing_class=tokenizer).train()

# TRL passes a row's columns to `reset`. Without `seed`, each rollout would meet another opponent.
prompt = [{"role": "user", "content": INSTRUCTION}]
games = Dataset.from_list([{"prompt": prompt, "seed": lessons + step} for step in range(steps)])
settings = GRPOConfig(
    max_steps=steps,
    num_generations=ROLLOUTS,
    per_device_train_batch_size=1,
    gradient_accumulation_steps=ROLLOUTS,
    max_completion_length=600,  # for the whole game, with the boards
    temperature=0.7,
    learning_rate=1e-5,
    logging_steps=1,
    **common,
)
GRPOTrainer(
    model,
    reward_funcs=show_games,
    args=settings,
    train_dataset=games,
    processing_class=tokenizer,
    environment_factory=new_env,
).train()
