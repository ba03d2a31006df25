"""What a network says of a position in which the swap is still to come.

O may take either side of the first move, so O never stands worse. The rule affects only two plies
of a game, so a network learns it badly. Its answers there are worked out from its value for the
game without the swap.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.aspects.teaching import Answers, Ask
from connectgen.games.hex.spec import HINTS
from connectgen.games.playing.planes import FIRST_OWN, LEGAL, X_TO_MOVE

SWAP_TO_COME = FIRST_OWN + 2 * len(HINTS)  # the plane after both sides' hints
LOGIT_PER_VALUE = 20.0  # if playing on is worth -0.05, the swap leads the best cell by one logit
LARGEST_LEAD = 3.0  # in logits, either way, and small enough for a search to overturn


def ask_with_swap(ask: Ask, planes: Array) -> Answers:
    """Return the logits and values that `ask` gives, corrected for the swap. Changes `planes`."""
    is_to_come = planes[:, SWAP_TO_COME, 0, 0] > 0
    is_x = planes[:, X_TO_MOVE, 0, 0] > 0
    x_opens = is_to_come & is_x
    o_chooses = is_to_come & ~is_x

    # Hide the swap, to get O's value for playing on. Swapping is worth the negative of that.
    planes[o_chooses, SWAP_TO_COME] = 0
    logits, values = ask(planes)
    is_legal = planes[o_chooses, LEGAL].reshape(-1, logits.shape[1] - 1) > 0
    best_cell = logits[o_chooses, :-1].max(axis=1, where=is_legal, initial=-np.inf)
    swap_lead = np.clip(-LOGIT_PER_VALUE * values[o_chooses], -LARGEST_LEAD, LARGEST_LEAD)
    logits[o_chooses, -1] = best_cell + swap_lead
    values[o_chooses] = abs(values[o_chooses])

    values[x_opens] = -abs(values[x_opens])
    return logits, values
