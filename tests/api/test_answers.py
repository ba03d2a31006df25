"""Which move a completion gives as its answer. These tests need no extra library."""

import json
from pathlib import Path

import pytest

import connectgen

COLUMNS = [*"1234567"]
CELLS = [*"123456789"]
POINTS = ["D1", "D16", "Q4", "pass"]
PAIRS = ["3,4", "4,3", "4,4"]
WHOLE_MOVES = ["a2a3", "a2b3"]
SAMPLES = Path(__file__).parent.parent / "samples" / "answers.jsonl"

THINKING = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]
EXPLICIT = [
    "The answer is 4",
    "Final answer: 4",
    "The best move is 4",
    "I play 4",
    r"\boxed{4}",
    "<answer>4</answer>",
    "[col 4]",
    '{"move": 4}',
]
BARE = ["4", "**4**", "Column 4"]


def answer(completion, legal=COLUMNS):
    return connectgen.answer([completion], legal=[legal])[0]


def says(content, role="assistant"):
    return {"role": role, "content": content}


def calls(name, *arguments):
    functions = [{"function": {"name": name, "arguments": each}} for each in arguments]
    return [{"role": "assistant", "content": None, "tool_calls": functions}]


@pytest.mark.parametrize("line", SAMPLES.read_text(encoding="utf-8").splitlines(), ids=len)
def test_each_sample_gets_an_acceptable_answer(line):
    case = json.loads(line)
    assert answer(case["completion"], case["legal"]) in case["right"]


@pytest.mark.parametrize(
    "completion",
    [
        *EXPLICIT,
        *BARE,
        "4.",
        "`4`",
        "4<|im_end|>",
        "Column: 4",
        "I think column 4 is best.",
        "Let me look at the board. I'll take column 4.",
        "I play in the center column (4).",
        "The fourth column.",
        "The next move is to move X to the 4th column.",
        "I'll drop my piece in column 4!",
        "Column 4 is the best move.",
        "The best move for O is **column 4**.",
        "**Answer:**\n\n4",
        "**Answer**: 4",
        "3 is weak.\n\n### Final Answer\n4",
        "<answer>\n4.\n</answer>",
        r"\boxed{\text{4}}",
        r"<answer>$\boxed{4}$</answer>",
        "Thus, the final answer is:\n\\[\n\\boxed{4}\n\\]",
        r"Column 3 does not work. The final answer is $\boxed{4}$.",
        "Final Answer: 4\n\nO has three in a row, so 3 and 5 are too slow. The game goes on.",
        "Final Answer: 4. If O replies 3, the best move is 5.",
        "Final Answer: 4 (blocks O)",
        "Final Answer: 4 - it stops 3",
        "Answer: Column 4, blocking the row.",
        "\\boxed{4}\n\nThe centre lies on the most lines.",
        r"X should drop in \boxed{4} to stop the threat at 3.",
        r"Since 3 does not work, the answer is \boxed{4}.",
        "Die Antwort ist <answer>4</answer>. Das gewinnt.",
        '{"move": 4}\nThis blocks O.',
        'The format is {"move": N}.\n{"move": 4}',
        'Answer: 4\n{"confidence": 0.9}',
        "Let me think:\nAnswer: 4",
        "I think the answer is 4.",
        "I play column 4, which makes 4 in a row.",
        "The best move is 4, because 3 would not block.",
        "Answer: 4\nExplanation: O has pieces in columns 1, 2, and 3.",
        "To block O, the best move is 4.",
        "O threatens three in a row so I play 4 to block it.",
        "I believe that the correct answer is 4.",
        "Here is my move: 4",
        "- **Final answer:** 4 (the centre column)",
        "I play column 4, creating two threats.",
        "Column 3 does not block, so I play 4.",
        "If I play 3, O wins. The best move is 4.",
        "O's winning move is 3. I will play 4.",
        "Column 3 loses, and so does 5. Final answer: 4",
        "The answer is 3. Actually, the answer is 4.",
        r"\boxed{3} … Final Answer: 4",
        'Answer: 3\nI was mistaken.\n{"move": 4}',
        '{"move": 4, "reasoning": "The answer is 3 only if O errs. {Sic}"}',
        '{"move": 3}\nThat fails.\n```json\n{\n  "Move": "4",\n  "tried": [{"move": 3}]\n}\n```',
        '<tool_call>\n{"name": "make_move", "arguments": {"column": 4}}\n</tool_call>',
        'analysisTry 3.assistantcommentary to=functions.play json{"column": 4}',
        "<|channel|>analysis<|message|>3?<|end|><|start|>assistant<|channel|>commentary "
        'to=functions.play <|constrain|>json<|message|>{"column": 4}<|call|>',
        "Analysis: column 3 is slow.\nAnswer: 4",
        says("4"),
        [says([{"type": "thinking", "text": "3"}, {"type": "text", "text": "4"}])],
        [says("4"), says("3", "tool")],
        calls("move", {"move": "4"}),
        calls("drop_piece", '{"col": 4}'),
    ],
)
def test_an_explicit_answer_or_a_lone_move_is_read(completion):
    assert answer(completion) == "4"


@pytest.mark.parametrize(("opening", "closing"), THINKING)
def test_only_what_follows_the_thinking_counts(opening, closing):
    assert answer(f"{opening}So. Answer: 3{closing}4") == "4"


@pytest.mark.parametrize(("opening", "closing"), THINKING)
def test_thinking_may_have_been_opened_in_the_prompt(opening, closing):
    assert answer(f"Answer: 3{closing}4") == "4"


@pytest.mark.parametrize(("opening", "closing"), THINKING)
def test_a_move_in_the_thinking_is_never_the_answer(opening, closing):
    thoughts = [f"{opening}Hmm.\n{move}" for move in EXPLICIT + BARE]
    closed = [thought + closing for thought in thoughts]
    assert [text for text in thoughts + closed if answer(text)] == []


@pytest.mark.parametrize(
    "frame",
    [
        "Not {}",
        "Don't play {}",
        "Anything but {}",
        "I doubt that {}",
        "Maybe {}",
        "{}?",
        "~~{}~~",
        "3 or {}",
        "{} or 3",
        "{} (or 3)",
        "{}, or maybe 3",
        "{}, 3",
        "{}\n3",
        "{}\nor 3",
        "{} is wrong.",
        "{} if O errs",
        "{}. No, wait.",
        "{}\nOops, I meant 3.",
        "{}\nScratch that.",
        "{}\nFinal thought: 3 is better.",
        "{}\nTake the other one instead.",
        "Last turn, {}",
        "{}\nThat loses at once.",
        "{}. But let me check whether",
        "If O errs, {}",
        "If O errs:\n{}",
        "After O takes 5, {}",
        "For my opponent, {}",
        "Do not play:\n{}",
        "The worst move is:\n\n{}",
        "For example:\n{}",
        "Reply in this way, e.g. {}",
        'The prompt says "{}"',
        "> {}",
    ],
)
def test_a_move_that_is_denied_doubted_supposed_or_quoted_is_no_answer(frame):
    replies = [frame.format(move) for move in EXPLICIT + BARE]
    assert [reply for reply in replies if answer(reply)] == []


@pytest.mark.parametrize(
    "before",
    ["You might think", "Earlier I thought", "It is false that", "When", "Once", "Their", "Nicht"],
)
@pytest.mark.parametrize("claim", ["the answer is 4", "best move: 4", "best move is 4", "I play 4"])
def test_an_unknown_word_before_a_label_or_a_statement_leaves_no_answer(before, claim):
    assert answer(f"{before} {claim}.") is None


@pytest.mark.parametrize(
    "words",
    [
        "3 or 4",
        "not 4",
        "3/4",
        "3 and 4",
        "3, possibly 4",
        "3 (4)",
        "4 to block, 5 to win",
        "anything but 4",
        "nicht 4",
        "不要下 4",
        "4 ではない",
        "❌ 4",
        "4, nein",
        "4 - falsch",
        "4, not really",
        "4, or three",
        "4 to lose",
        "4, which is a mistake",
    ],
)
def test_a_hedge_or_an_unknown_word_inside_the_answer_leaves_none(words):
    forms = ["%s", "Answer: %s", r"\boxed{%s}", "<answer>%s</answer>", '{"move": "%s"}']
    replies = [earlier + form % words for form in forms[1:] for earlier in ("", "Answer: 3\n")]
    assert [reply for reply in [words, *replies] if answer(reply)] == []


@pytest.mark.parametrize(
    "completion",
    [
        "Answer:\n1. Look at the threats.\n2. Block them.",
        "Answer: 3\n\\boxed{4",
        "O's answer is 4.",
        "O threatens column 4, and 3 is slow.\n\n**4**",
        "1 2 3 4 5 6 7",
        "3.\n4.",
        "Options:\n- 3\n- 4",
        "The legal moves are: 4",
        "Let me go through 1 to 7.\n\n1",
        "1. The left is slow.\n2. So is 3.\n3",
        "Do not play 4.\n\n4",
        "There are some options.\n\n1",
        "Row 4",
        "Winning in 4",
        "X is in column 4",
        "O plays 4",
        "The last move was: 4",
        "Last move: 4",
        "Wrong answer: 4",
        "The fourth column from the right",
        "We have to move 4 rows.",
        "4 in a row wins.",
        "44",
        "4.5",
        "4.4",
        ".4",
        "-4",
        "move != 4",
        "The answer is not 4.",
        "The best move is 3. The best move is 4.",
        "I play 4. O replies 5. I play 3.",
        "Answer: 4\nNext move: 3",
        "Answer: 3\nAnswer:",
        r"\boxed{3} or \boxed{4}",
        r"\boxed{3}, \boxed{4}",
        r"\boxed{4",
        "<answer>4, 3</answer>",
        "<think>Perhaps assistantfinal4",
        "<think>3</think>4<think>Or",
        "thought\nO is weak. The answer is 4.",
        '{"move": [3, 4]}',
        '{"move": 3, "answer": 4}',
        '{"move": null, "reasoning": "Hmm. Answer: 4"}',
        '{"reasoning": "Hmm. Answer: 4',
        '{"avoid": {"move": 4}}',
        '{"tried": [{"move": 3}, {"move": 4}',
        '[{"move": 3}, {"move": 4}]',
        calls("evaluate", {"column": 4}),
        calls("undo_move", {"column": 4}),
        calls("play", {"column": 3}, {"column": 4}),
        calls("play", '{"column": 4'),
        [says("4", "tool")],
        [says(None)],
        [],
        None,
        "",
    ],
)
def test_a_reply_that_only_mentions_moves_has_no_answer(completion):
    assert answer(completion) is None


@pytest.mark.parametrize(
    "completion",
    [
        "Middle row, column 3",
        "Row 2, column 2",
        "(2, 2)",
        "[2][2]",
        '{"row": 2, "column": 3}',
        '{"row": 2, "col": 3}',
    ],
)
def test_a_coordinate_is_not_taken_for_a_cell(completion):
    assert answer(completion, CELLS) is None


@pytest.mark.parametrize(
    ("completion", "legal", "move"),
    [
        ("I play d16!", POINTS, "D16"),
        ("I pass.", POINTS, "pass"),
        ("I will not pass.", POINTS, None),
        ("<answer>D1", POINTS, None),
        ("(3, 4)", PAIRS, "3,4"),
        ("Row 3, column 4", PAIRS, "4,3"),
        ('{"move": [3, 4]}', PAIRS, "3,4"),
        ('{"row": 3, "column": 4}', PAIRS, "4,3"),
        ("3,4,4", PAIRS, None),
        ("Answer: 13, 14", ["13,14"], "13,14"),
        ("a2a3", WHOLE_MOVES, "a2a3"),
        ("Final answer: A2-A3. It is safe.", WHOLE_MOVES, "a2a3"),
        (r"\boxed{a2xb3}", WHOLE_MOVES, "a2b3"),
        ("I play a2 to a3.", WHOLE_MOVES, "a2a3"),
        ('{"from": "a2", "to": "a3"}', WHOLE_MOVES, "a2a3"),
        ("Answer: a2", WHOLE_MOVES, None),
        ("Answer: a2a3 or a2b3", WHOLE_MOVES, None),
    ],
)
def test_each_notation_is_read(completion, legal, move):
    assert answer(completion, legal) == move


def test_a_quoted_prompt_is_no_answer_wherever_it_is_cut_off():
    prompt = (Path(__file__).parents[2] / "docs/language-models.md").read_text(encoding="utf-8")
    prompt = prompt.split("```text\n")[1].split("```")[0]
    assert [end for end in range(len(prompt)) if answer(prompt[:end])] == []


@pytest.mark.parametrize(
    "piece",
    [
        *["<answer>", "\\boxed{", "\\text{", '{"a":', '{"a"}', '{"\\"', "\n{", "<a", "[col "],
        *["because 1, ", "not ", "the ", " ", "\n", "1", "1,", "a1", "if ", "I play 4. "],
    ],
)
def test_endless_repetition_is_read_to_its_end(piece):
    """A pattern that backtracked would take hours over these."""
    assert answer("Answer: " + piece * 20_000 + "\nAnswer: not 4") is None


@pytest.mark.parametrize("completion", [4, ["4"], object()])
def test_what_is_no_completion_is_refused(completion):
    with pytest.raises(connectgen.UsageError, match="a completion is text"):
        answer(completion)
