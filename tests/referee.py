"""The games in slow, plain Python that shares nothing with the engine.

Points are (a, b), a pass is None, and stones are +1 for X and -1 for O.
"""

AXES = ((1, 0), (0, 1), (1, 1), (1, -1))


def referee_for(rules):
    return globals()[rules.game.title()](rules)


def point_of(move_hash):
    return None if move_hash == 65535 else divmod(move_hash, 256)


class Referee:
    def __init__(self, rules):
        self.rules, self.stones, self.moves = rules, {}, []
        self.points = [(a, b) for b in range(rules.rows) for a in range(rules.columns)]
        self.end, self.result, self.margin = None, None, None
        self.variants = rules.variants
        self.steps = 0  # the plies after which the same side moved again

    @property
    def side(self):
        return (len(self.moves) - self.steps) % 2

    @property
    def mover(self):
        return -1 if self.side else 1

    def play(self, point):
        assert not self.end and self.allows(point), (self.moves, point)
        stone = self.mover
        self.moves.append(point)
        self.land(point, stone)
        if self.end and self.variants.get("misere"):
            self.result = -self.result
            self.margin = self.margin and -self.margin

    def board(self):
        return [self.stones.get(point, 0) for point in self.points]

    def legal(self):
        return [not self.end and self.allows(point) for point in [*self.points, None]]


class Connect(Referee):
    def __init__(self, rules):
        super().__init__(rules)
        self.pairs = {1: 0, -1: 0}  # that each side has captured

    def is_free(self, point):
        if point is None or point in self.stones:
            return False
        return 0 <= point[0] < self.rules.columns and 0 <= point[1] < self.rules.rows

    def allows(self, point):
        if not self.is_free(point):
            return False
        return not self.rules.gravity or not self.is_free((point[0], point[1] + 1))

    def next_to(self, point, right, down):
        a = point[0] + right
        b = point[1] + down
        if not self.variants.get("wrap"):
            return a, b
        return a % self.rules.columns, b if self.rules.gravity else b % self.rules.rows

    def runs(self, point, stone, counts=lambda other: True):
        for right, down in AXES:
            run = {point}
            for way in (1, -1):
                at = self.next_to(point, way * right, way * down)
                while self.stones.get(at) == stone and counts(at) and at not in run:
                    run.add(at)
                    at = self.next_to(at, way * right, way * down)
            yield len(run)

    def wins(self, point, stone):
        k = self.rules.connect
        return any(n == k if self.rules.exact else n >= k for n in self.runs(point, stone))

    def is_stuck(self):
        return len(self.stones) == len(self.points)

    def capture(self, point, stone):
        """Remove each pair of enemy stones that this one closes off."""
        for right, down in [*AXES, *((-right, -down) for right, down in AXES)]:
            line = [point]
            for _ in range(3):
                line.append(self.next_to(line[-1], right, down))
            has_pair = [self.stones.get(at) for at in line] == [stone, -stone, -stone, stone]
            if has_pair and len(set(line)) == 4:
                del self.stones[line[1]], self.stones[line[2]]
                self.pairs[stone] += 1

    def land(self, point, stone):
        self.stones[point] = stone
        captures = self.variants.get("captures")
        if captures:
            self.capture(point, stone)
        if (len(self.moves) - 1) % self.variants.get("stones", 1):  # the first turn has one
            self.steps += 1
        if self.wins(point, stone):
            self.end, self.result = "line", stone
        elif captures and self.pairs[stone] >= captures:
            self.end = "captures"
            self.result = stone
        elif self.is_stuck():
            self.end, self.result = "full", 0


def small_board(point):
    return point[0] // 3, point[1] // 3


class Nineboard(Connect):
    def free_in_target(self):
        slot = (self.moves[-1][0] % 3, self.moves[-1][1] % 3) if self.moves else None
        return [p for p in self.points if small_board(p) == slot and p not in self.stones]

    def allows(self, point):
        return self.is_free(point) and point in (self.free_in_target() or [point])

    def wins(self, point, stone):
        return 3 in self.runs(point, stone, lambda at: small_board(at) == small_board(point))

    def is_stuck(self):
        return super().is_stuck() or (self.rules.when_full == "draw" and not self.free_in_target())


class Go(Referee):
    def __init__(self, rules):
        super().__init__(rules)
        self.history = [{}]

    def beside(self, point):
        a, b = point
        around = ((a - 1, b), (a + 1, b), (a, b - 1), (a, b + 1))
        return [
            (x, y) for x, y in around if 0 <= x < self.rules.columns and 0 <= y < self.rules.rows
        ]

    def region(self, stones, point):
        """The connected points of one kind, and the kinds on their border."""
        members, border, todo = {point}, set(), [point]
        while todo:
            for other in self.beside(todo.pop()):
                if stones.get(other) != stones.get(point):
                    border.add(stones.get(other))
                elif other not in members:
                    members.add(other)
                    todo.append(other)
        return members, border

    def after(self, point, stone):
        stones = self.stones | {point: stone}
        for other in self.beside(point):
            if stones.get(other) == -stone:
                members, border = self.region(stones, other)
                if None not in border:
                    stones = {at: kind for at, kind in stones.items() if at not in members}
        return stones

    def allows(self, point):
        if point is None:
            return True
        if point in self.stones or point not in self.points:
            return False
        stones = self.after(point, self.mover)
        banned = self.history if self.rules.ko == "superko" else self.history[-2:]
        return None in self.region(stones, point)[1] and stones not in banned

    def land(self, point, stone):
        if point is not None:
            self.stones = self.after(point, stone)
        self.history.append(self.stones)
        if self.moves[-2:] == [None, None]:
            self.end = "passes"
        elif len(self.moves) == 3 * len(self.points):
            self.end = "cap"
        if self.end:
            self.margin = sum(map(self.owner, self.points)) - self.rules.komi
            self.result = (self.margin > 0) - (self.margin < 0)

    def owner(self, point):
        return self.stones.get(point) or sum(self.region(self.stones, point)[1])


class Othello(Referee):
    def __init__(self, rules):
        super().__init__(rules)
        low, high = rules.columns // 2 - 1, rules.columns // 2
        self.stones = {(low, low): -1, (high, low): 1, (low, high): 1, (high, high): -1}

    def flips(self, point, stone):
        found = []
        for right, down in [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]:
            run, at = [], (point[0] + right, point[1] + down)
            while self.stones.get(at) == -stone:
                run, at = [*run, at], (at[0] + right, at[1] + down)
            found += run if self.stones.get(at) == stone else []
        return [] if point in self.stones else found

    def can_move(self, stone):
        return any(self.flips(point, stone) for point in self.points)

    def allows(self, point):
        return bool(self.flips(point, self.mover)) if point else not self.can_move(self.mover)

    def land(self, point, stone):
        if point:
            self.stones |= dict.fromkeys([point, *self.flips(point, stone)], stone)
        if not (self.can_move(1) or self.can_move(-1)):
            self.end = "full" if len(self.stones) == len(self.points) else "blocked"
            self.margin = sum(self.stones.values())
            self.result = (self.margin > 0) - (self.margin < 0)


class Ultimate(Connect):
    def __init__(self, rules):
        super().__init__(rules)
        self.won = {}

    def is_open(self, point):
        return self.is_free(point) and small_board(point) not in self.won

    def allows(self, point):
        slot = (self.moves[-1][0] % 3, self.moves[-1][1] % 3) if self.moves else None
        there = [p for p in self.points if small_board(p) == slot and self.is_open(p)]
        return self.is_open(point) and point in (there or [point])

    def land(self, point, stone):
        self.stones[point], board = stone, small_board(point)
        if 3 in self.runs(point, stone, lambda at: small_board(at) == board):
            self.won[board] = stone
            large = Connect(self.rules)
            large.stones = self.won
            if 3 in large.runs(board, stone):
                self.end, self.result = "line", stone
        if not self.end and not any(map(self.is_open, self.points)):
            lead = sum(self.won.values()) if self.variants.get("tie_break") == "boards" else 0
            self.end = "full"
            self.result = (lead > 0) - (lead < 0)


class Hex(Connect):
    def allows(self, point):
        return self.is_free(point) if point else self.rules.swap and len(self.moves) == 1

    def land(self, point, stone):
        if point is None:
            point, self.stones = self.moves[0][::-1], {}
        self.stones[point] = stone
        chain, todo = {point}, [point]
        while todo:
            a, b = todo.pop()
            for at in (
                (a - 1, b),
                (a + 1, b),
                (a, b - 1),
                (a, b + 1),
                (a + 1, b - 1),
                (a - 1, b + 1),
            ):
                if self.stones.get(at) == stone and at not in chain:
                    chain.add(at)
                    todo.append(at)
        across = {at[stone > 0] for at in chain}
        if len(across) == (self.rules.rows if stone > 0 else self.rules.columns):
            self.end, self.result = "connected", stone


class Misere(Connect):
    def allows(self, point):
        return self.is_free(point)

    def land(self, point, stone):
        self.stones[point] = stone
        if 3 in self.runs(point, stone):
            self.end, self.result = "line", -stone
        elif self.is_stuck():
            self.end, self.result = "full", 0


class Boxes(Connect):
    def allows(self, point):
        return self.is_free(point) and sum(point) % 2 == 1

    def land(self, point, stone):
        self.stones[point] = stone
        boxes = [(1, 1), (3, 1), (1, 3), (3, 3)]
        closed = [
            (a, b)
            for a, b in boxes
            if (a, b) not in self.stones
            and {(a - 1, b), (a + 1, b), (a, b - 1), (a, b + 1)} <= self.stones.keys()
        ]
        self.stones |= dict.fromkeys(closed, stone)
        self.steps += bool(closed)
        if all(box in self.stones for box in boxes):
            lead = sum(self.stones[box] for box in boxes)
            self.end = "full"
            self.result = (lead > 0) - (lead < 0)


class Breakthrough(Referee):
    def __init__(self, rules):
        super().__init__(rules)
        self.stones = {(a, b): -1 for a, b in self.points if b < 2}
        self.stones |= {(a, b): 1 for a, b in self.points if b >= rules.rows - 2}
        self.picked = None

    def targets(self, piece):
        a, b = piece
        stone = self.stones[piece]
        ahead = (a, b - stone)
        found = [at for at in ((a - 1, b - stone), (a + 1, b - stone)) if at in self.points]
        found = [at for at in found if self.stones.get(at) != stone]
        return found if ahead in self.stones else [*found, ahead]

    def allows(self, point):
        if self.picked:
            return point in self.targets(self.picked)
        return self.stones.get(point) == self.mover and bool(self.targets(point))

    def land(self, point, stone):
        if not self.picked:
            self.picked = point
            self.steps += 1
            return
        self.stones[point] = self.stones.pop(self.picked)
        self.picked = None
        if point[1] in (0, self.rules.rows - 1):
            self.end = "reached"
            self.result = stone
        elif -stone not in self.stones.values():
            self.end = "eliminated"
            self.result = stone


class Skirmish(Breakthrough):
    def land(self, point, stone):
        super().land(point, stone)
        if not self.end and sum(self.stones.values()) == 3 * stone:
            self.end = "ahead"
            self.result = stone
