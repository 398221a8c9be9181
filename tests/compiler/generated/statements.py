"""Random statements that end, do not race, and reach each barrier with all of its work-items.

The shrinker may delete any line or block, so whatever must stay together is written on one line.
"""

from dataclasses import dataclass

from expressions import GROUP, ITEM, REALS, SUB_GROUP, Expressions, Value, element_of, length_of

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
PRIVATE_COUNT = 6
BIN_COUNT = 8
TALLY_COUNT = 100
RECORD_FIELDS = {"wide": "long", "word": "int", "byte": "uchar", "tiny": "char", "last": "uint"}


@dataclass(frozen=True)
class Helper:
    name: str
    type: str
    level: int  # The most that control may diverge at a call.
    loops: int
    result: str
    needs_order: bool  # The function may ask which lanes are active.


def plain(text, type_):
    """Hides what a store would show of the sign of a zero or the bits of a NaN."""
    return f"PLAIN({text})" if element_of(type_) in REALS else text


class Statements(Expressions):
    def __init__(self, random, types, features):
        super().__init__(random, types)
        self.features = features
        self.helpers = []
        self.budget = 0
        self.names = 0
        self.deepest_loops = 0

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def block(self, scope, count=None):
        lines = []
        for _ in range(count or self.random.randint(1, 3)):
            self.budget -= 1
            makers, weights = zip(*[(m, w) for m, w in self.choices(scope) if w], strict=True)
            lines += self.random.choices(makers, weights)[0](scope)
        return lines

    def nested(self, scope, **changes):
        return ["    " + line for line in self.block(scope.but(depth=scope.depth + 1, **changes))]

    def choices(self, scope):
        has = self.features.__contains__
        nest = self.budget > 0 and scope.depth < 4
        loop = nest and scope.loops < 3
        may_jump = bool(self.jumps(scope)) and scope.depth > 0
        together = scope.level == GROUP and has("barriers")
        return [
            (self.assignment, 6),
            (self.store, 3 * bool(scope.outputs)),
            (self.vector_assignment, 8 * bool(self.vector_variables(scope))),
            (self.row, 5 * has("rows") * bool(scope.outputs)),
            (self.private_store, 2 * bool(scope.privates)),
            (self.pointer, has("arrays")),
            (self.record, 3 * has("structs") * scope.in_kernel),
            (self.atomic, 2 * has("atomics") * bool(scope.outputs)),
            (self.tally, 6 * has("tallies") * scope.in_kernel),
            (self.call, 3 * bool(self.callable(scope))),
            (self.jump, 2 * may_jump),
            (self.leaving_arm, (1 + 4 * self.sees_lanes(scope)) * may_jump * (scope.depth < 4)),
            (self.branch, 5 * nest),
            (self.loop, (4 + 3 * self.sees_lanes(scope)) * loop),
            (self.switch, 2 * nest * has("switch")),
            (self.skip, nest * has("goto")),
            (self.tangle, loop * has("goto")),
            (self.graph, 3 * loop * has("graphs")),
            (self.active_lanes, 4 * self.sees_lanes(scope)),
            (self.exchange, 7 * together),
            (self.sub_group, 6 * (scope.level <= SUB_GROUP) * has("sub_groups")),
        ]

    def jumps(self, scope):
        return [jump for jump, level in scope.jumps.items() if level >= scope.level]

    def sees_lanes(self, scope):
        return scope.in_order and "sub_groups" in self.features

    def some_level(self, scope):
        levels = [GROUP, ITEM] + [GROUP] * ("barriers" in self.features)
        return max(scope.level, self.pick(levels + [SUB_GROUP] * ("sub_groups" in self.features)))

    def target(self, scope, level=ITEM):
        return self.pick([v.text for v in scope.variables if v.type == "uint" and v.level == level])

    def assignment(self, scope):
        variable = self.pick([v for v in scope.variables if v.level >= scope.level])
        text, type_ = variable.text, variable.type
        if length_of(type_) > 1 and self.chance(0.3):
            text, type_ = self.component(variable), element_of(type_)
        operator = self.pick(["=", "+=", "^="]) if type_ in ("uint", "ulong") else "="
        return [f"{text} {operator} {self.value(scope, type_, variable.level, self.random.randint(1, 3))};"]

    def store(self, scope):
        output = self.pick(scope.outputs)
        value = self.value(scope, output.type)
        return [f"{self.own_element(scope, output)} = {plain(value, output.type)};"]

    def row(self, scope):
        """Reads and writes neighbouring elements, in any order and with gaps."""
        output = self.pick(scope.outputs)
        source, stride = self.pick(scope.inputs), self.pick([2, 3, 3, 4, 5, 8])
        lines = [f"int at = {self.index(scope, source.count // stride)};"]
        near = [Value(f"{source.name}[{stride} * at + {k}]", source.type) for k in range(stride)]
        scope = scope.but(constants=tuple(near * 2), inputs=(), privates=())
        for slot in self.random.sample(range(output.count), max(1, output.count - self.chance(0.3))):
            value = plain(self.value(scope, output.type, ITEM, 1), output.type)
            lines.append(f"{output.name}[{output.name.upper()}({slot})] = {value};")
        whole = f"{output.type}{output.count}"
        if output.in_rows and whole in self.vectors and self.chance(0.7):
            start = f"&{output.name}[{output.name.upper()}(0)]"
            lines[1:] = [f"vstore{output.count}({plain(self.value(scope, whole), whole)}, 0, {start});"]
        return [f"{{ {' '.join(lines)} }}"]

    def vector_variables(self, scope):
        return [v for v in scope.variables if length_of(v.type) > 1]

    def vector_assignment(self, scope):
        variable = self.pick(self.vector_variables(scope))
        length, value = length_of(variable.type), self.value(scope, variable.type)
        if self.chance(0.7):
            return [f"{variable.text} {self.pick(['=', '+=', '+=', '-='])} {value};"]
        count = self.pick([n for n in (2, 3, 4) if n <= length])
        to, source = ("".join(f"{i:x}" for i in self.random.sample(range(length), count)) for _ in range(2))
        return [f"{variable.text}.s{to} = ({value}).s{source};"]

    def private_store(self, scope):
        array = self.pick(scope.privates)
        index = self.index(scope, array.count, self.pick([GROUP, ITEM]))
        return [f"{array.name}[{index}] = {self.value(scope, array.type)};"]

    def pointer(self, scope):
        a, b = self.target(scope), self.target(scope)
        condition, value = self.condition(scope), self.value(scope, "uint")
        element = f"&words[{self.index(scope, PRIVATE_COUNT)}]"
        start, steps = self.index(scope, 2048), self.value(scope, "uint", ITEM, 0)
        forms = [
            f"uint *p = {condition} ? &{a} : {self.pick([element, '&' + b])}; *p += {value};",
            f"((uchar *)words)[{self.index(scope, 4 * PRIVATE_COUNT)}] = {value};",
            f"global const uint *p = in_uint + ({start}); for (global const uint *end = p + ({steps} & 3); "
            f"p != end; p++) {a} = {a} * 3 + *p;",
        ]
        return [f"{{ {self.pick(forms)} }}"]

    def record(self, scope):
        own = "records[item]"
        fields = self.random.sample(list(RECORD_FIELDS.items()), self.random.randint(1, 5))
        source = f"((global const struct record *)in_uint)[{self.index(scope, 682)}]"
        step = f"next_record(record, {self.value(scope, 'uint')})"
        if self.chance(0.3):
            return [
                " ".join(f"{own}.{name} = {self.value(scope, type_, ITEM, 1)};" for name, type_ in fields)
            ]
        if self.chance(0.4):
            parts = " ^ ".join(f"p->{name}" for name, _ in fields)
            address = f"&{self.pick([own, source])}"
            return [f"{{ global const struct record *p = {address}; {self.target(scope)} += {parts}; }}"]
        return [
            self.pick([f"record = {source};", f"record = {own};", f"{own} = record;", f"record = {step};"])
        ]

    def atomic(self, scope):
        """Each part of `totals` takes operations that commute, so that their order does not show."""
        value, at = self.value(scope, "uint"), self.index(scope, BIN_COUNT, self.pick([GROUP, ITEM]))
        part, operation = self.pick(list(enumerate(["add", "max", "min", "xor", "or", "and", "sub"])))
        own = f"&{self.own_element(scope, scope.outputs[0])}"
        forms = [f"atomic_{operation}(&totals[{part * BIN_COUNT} + ({at})], {value});"] * 3 + [
            "{ uint ticket = atomic_inc(&totals[56]); atomic_xor(&totals[57], ticket * ticket); }",
            "{ uint ticket = atomic_add(&totals[58], 3u); atomic_add(&totals[59], ticket * ticket); }",
            f"{{ uint add = {value}, old; do old = atomic_or(&totals[60], 0u); "
            "while (atomic_cmpxchg(&totals[60], old, old + add) != old); }",
            f"{{ uint new = {value}; {self.target(scope)} "
            f"+= atomic_{self.pick(['xchg', operation])}({own}, new); }}",
        ]
        if "barriers" in self.features and scope.in_kernel:
            forms += [f"atomic_add(&bins[{at}], {value});"] * 3
        return [self.pick(forms)]

    def tally(self, scope):
        """`tallies` takes one kind of update. `sums` takes whole numbers, which add exactly."""
        value, at = self.value(scope, "uint"), self.index(scope, TALLY_COUNT, self.pick([GROUP, ITEM, ITEM]))
        if self.tally_operation != "swap":
            return [f"atomic_{self.tally_operation}(&tallies[{at}], {value});"]
        swap = "atomic_cmpxchg(sum, old, as_uint(as_float(old) + addend))"
        loop = self.pick(
            [
                f"do old = atomic_or(sum, 0u); while ({swap} != old);",
                f"do old = *sum; while ({swap} != old);",
                f"uint seen = *sum; do {{ old = seen; seen = {swap}; }} while (seen != old);",
            ]
        )
        return [f"{{ global uint *sum = &sums[{at}]; float addend = ({value}) & 7; uint old; {loop} }}"]

    def callable(self, scope):
        fitting = [h for h in self.helpers if h.level >= scope.level and h.loops + scope.loops <= 3]
        return [h for h in fitting if scope.in_order or not h.needs_order]

    def call(self, scope):
        helper = self.pick(self.callable(scope))
        self.deepest_loops = max(self.deepest_loops, scope.loops + helper.loops)
        arguments = [self.value(scope, "uint", helper.level, 1), self.value(scope, helper.type, ITEM, 1)]
        arguments += ["words"] * ("arrays" in self.features) + ["SHARED"]
        call = f"{helper.result} result = PLACED({helper.name}({', '.join(arguments)}));"
        return [f"{{ {call} {self.target(scope)} += {self.component(Value('result', helper.result))}; }}"]

    def jump(self, scope):
        jump = self.pick(self.jumps(scope))
        return [f"if {self.condition(scope, scope.jumps[jump])} {jump}"]

    def leaving_arm(self, scope):
        jump = self.pick(self.jumps(scope))
        level = scope.jumps[jump]
        body = self.nested(scope, level=level) if self.budget > 0 and self.chance(0.5) else []
        last = self.active_lanes(scope) if self.sees_lanes(scope) else self.assignment(scope.but(level=level))
        return [f"if {self.changing_condition(scope, level)} {{", *body, f"    {last[0]}", f"    {jump}", "}"]

    def changing_condition(self, scope, level):
        """Returns a condition that, unlike most, tends to change from one loop iteration to the next."""
        counters = [counter for counter in scope.counters if counter.level <= level]
        if not counters or self.chance(0.2):
            return self.condition(scope, level)
        start = "item" if level == ITEM and self.chance(0.5) else self.value(scope, "uint", level, 0)
        return f"(({counters[-1].text} + {start}) % {self.random.randint(2, 5)} == 0)"

    def branch(self, scope):
        level = self.some_level(scope)
        lines = [f"if {self.condition(scope, level)} {{", *self.nested(scope, level=level)]
        if self.chance(0.4):
            lines += ["} else {", *self.nested(scope, level=level)]
        return [*lines, "}"]

    def loop(self, scope):
        level, i = self.some_level(scope), self.fresh("i")
        self.deepest_loops = max(self.deepest_loops, scope.loops + 1)
        limit_level = self.pick([GROUP, level])
        limit = self.pick([self.random.randint(1, 5), *[f"(int){{{self.index(scope, 6, limit_level)}}}"] * 2])
        start = f"(int){{{self.index(scope, 4, level)}}}"
        goes_on = self.condition(scope, level)
        usual = ["break;", "continue;"]
        forms = [
            (f"for (int {i} = 0; {i} < {limit} && {i} < 6; {i}++) {{ ROUND", "}", usual),
            (f"for (int {i} = 0, end = {limit}; {i} < end; {i}++) {{ ROUND", "}", usual),
            (f"for (int {i} = {start}; {i} < 7; {i} += {self.random.randint(1, 3)}) {{ ROUND", "}", usual),
            (f"for (int {i} = {limit}; {i} >= 0; {i}--) {{ ROUND", "}", usual),
            (f"int {i} = 0; while ({i}++ < 4 && {goes_on}) {{ ROUND", "}", usual),
            (f"int {i} = 0; do {{ ROUND", f"}} while (++{i} < 5 && {goes_on});", usual),
        ]
        rare_forms = [
            (f"int {i} = 0; for (;;) {{ ROUND if ({i}++ > {limit}) break;", "}", usual),
            (
                f"int {i} = 0; while (true) {{ ROUND if ({i}++ < 4 && {goes_on}) continue;",
                "break; }",
                ["break;"],
            ),
            (
                f"int {i} = 0, {i}_done = 0; while (!{i}_done) {{ ROUND {i}_done = ++{i} > 3;",
                "}",
                [f"{i}_done = 1;"],
            ),
            (f"int {i} = 0; {i}_top: {{ ROUND", f"}} if (++{i} < 5 && {goes_on}) goto {i}_top;", []),
        ]
        head, tail, jumps = self.pick(forms * 2 + rare_forms)
        # A `continue` of the enclosing loop would now belong to this one.
        outer = {jump: at for jump, at in scope.jumps.items() if not jumps or jump not in usual}
        body = self.nested(
            scope,
            level=level,
            loops=scope.loops + 1,
            constants=scope.constants + (Value(i, "int", level, 8),) * 3,
            counters=(*scope.counters, Value(i, "int", level)),
            jumps=outer | dict.fromkeys(jumps, level),
        )
        return [f"{{ LOOP {head}", *body, f"{tail} }}"]

    def switch(self, scope):
        level = self.some_level(scope)
        labels = [f"case {n}:;" for n in self.random.sample(range(6), self.random.randint(1, 4))]
        lines = [f"switch ({self.index(scope, 6, level, 1)}) {{"]
        for label in labels + ["default:;"] * self.chance(0.6):
            lines += [label, *self.nested(scope, level=level, jumps=scope.jumps | {"break;": level})]
            lines += ["    break;"] * self.chance(0.7)
        return [*lines, "}"]

    def skip(self, scope):
        level, label = self.some_level(scope), self.fresh("after")
        return [
            "{",
            *self.nested(scope, level=level, jumps=scope.jumps | {f"goto {label};": level}),
            f"}} {label}:;",
        ]

    def tangle(self, scope):
        """Generates a loop with two entries."""
        level, name = self.some_level(scope), self.fresh("tangle")
        self.deepest_loops = max(self.deepest_loops, scope.loops + 1)
        return [
            f"{{ int {name} = 3; if {self.condition(scope, level)} goto {name}_middle; {name}_top:;",
            *self.nested(scope, level=level, loops=scope.loops + 1, in_order=False),
            f"{name}_middle:;",
            *self.nested(scope, level=level, loops=scope.loops + 1, in_order=False),
            f"if (--{name} > 0 && {self.condition(scope, level)}) goto {name}_top; }}",
        ]

    def graph(self, scope):
        """Generates blocks that jump to each other at random. Each jump back uses up fuel."""
        level, fuel = self.some_level(scope), self.fresh("graph")
        self.deepest_loops = max(self.deepest_loops, scope.loops + 1)
        count = self.random.randint(2, 7)
        gotos = [f"goto {fuel}_{n};" for n in range(count + 1)]
        inner = scope.but(level=level, depth=scope.depth + 1, loops=scope.loops + 1, in_order=False)
        inner = inner.but(counters=(Value(fuel, "int", level),))
        entries = [
            f"if {self.condition(scope, level)} {self.pick(gotos)}" for _ in range(self.pick([0, 1, 2]))
        ]
        lines = [f"{{ int {fuel} = {self.random.randint(3, 12)};", *entries]
        for n in range(count):
            jumps = dict.fromkeys(
                [self.pick(gotos[n + 1 :]), f"{{ if (--{fuel} > 0) {self.pick(gotos)} }}"], level
            )
            block = inner.but(jumps=scope.jumps | jumps)
            body = self.block(block, 1) if self.budget > 0 and self.chance(0.5) else []
            step = self.target(scope)
            lines += [f"{fuel}_{n}: {step} = {step} * 5 + {n};", *["    " + line for line in body]]
            lines.append("    " + self.transition(inner, fuel, gotos, n))
        return [*lines, f"{fuel}_{count}:; }}"]

    def transition(self, scope, fuel, gotos, source):
        targets = [self.random.randrange(len(gotos) - 1) for _ in range(self.pick([1, 2, 2, 2, 4]))]
        taken = [gotos[target] for target in targets]
        text = f"if {self.changing_condition(scope, scope.level)} {' '.join(taken)}"
        if len(taken) > 2:
            cases = " ".join(f"case {n}: {goto}" for n, goto in enumerate(taken))
            text = f"switch ({self.index(scope, 5, scope.level)}) {{ {cases} }}"
        return f"if (--{fuel} < 0) {gotos[-1]} {text}" if min(targets) <= source else text

    def exchange(self, scope):
        """`tile` is written only between two barriers. The halves of `swap` take turns, and need only one."""
        value, target = self.value(scope, "uint"), self.target(scope)
        other = f"({self.index(scope, 512)}) % group_size"
        forms = [BARRIER, f"{{ uint t = {value}; {BARRIER} tile[member] = t; {BARRIER} }}"]
        forms += [f"{{ uint t = {value}; {BARRIER} if (member == 0) tile[1] = t; {BARRIER} }}"]
        if scope.in_kernel:
            start = f"local uint *half_ = swap + (turn ^= 1) * group_size; half_[member] = {value}; {BARRIER}"
            forms += [f"{{ {start} {target} += half_[{other}]; }}"] * 3
            forms += [
                f"{{ {start} for (int s = 1; s < group_size; s *= 2) {{ "
                f"if (member % (2 * s) == 0 && member + s < group_size) half_[member] += half_[member + s]; "
                f"{BARRIER} }} {self.target(scope, GROUP)} += half_[0]; }}",
            ]
        # Work-group functions use sub-groups, which keep small groups from sharing a vector.
        if scope.in_kernel and "small_groups" not in self.features:
            forms += [
                f"{self.target(scope, GROUP)} += "
                f"work_group_reduce_{self.pick(['add', 'min', 'max'])}({value});",
                f"{target} += work_group_scan_{self.pick(['in', 'ex'])}clusive_add({value});",
            ]
        if scope.in_kernel and "atomics" in self.features:
            forms += [f"{{ {BARRIER} {target} += bins[{self.index(scope, BIN_COUNT)}]; {BARRIER} }}"] * 2
        return [self.pick(forms)]

    def sub_group(self, scope):
        type_ = self.pick([t for t in self.integers if t[0] == "u"])
        value, condition = self.value(scope, type_), self.condition(scope)
        operation = self.pick(["add", "min", "max"])
        own, shared = self.target(scope), self.target(scope, SUB_GROUP)
        lane = "{} % get_sub_group_size()".format
        forms = [
            f"{shared} += sub_group_reduce_{operation}({value});",
            f"{own} += sub_group_scan_inclusive_{operation}({value});",
            f"{own} += sub_group_scan_exclusive_add({value});",
            f"{shared} += sub_group_{self.pick(['any', 'all'])}{condition} != 0;",
            f"{shared} += sub_group_broadcast({value}, {lane(self.value(scope, 'uint', SUB_GROUP, 1))});",
            f"{own} += sub_group_shuffle({value}, {lane(self.value(scope, 'uint', ITEM, 1))});",
            "sub_group_barrier(0);",
        ]
        if "required_sizes" in self.features and self.chance(0.5):
            return self.intel_shuffle(scope, type_)
        return [self.pick(forms)]

    def intel_shuffle(self, scope, type_):
        """Generates a shuffle in full sub-groups only, so that every lane that it names exists."""
        first, second = (f"({type_})({self.value(scope, type_)})" for _ in range(2))
        number = self.value(scope, "uint", self.pick([GROUP, ITEM]), 1)
        number = self.pick([f"(uint)({number})", f"{self.random.randrange(64)}u"])
        forms = [
            f"shuffle({first}, {number} % LANES)",
            f"shuffle_xor({first}, {number} % LANES)",
            f"shuffle_down({first}, {second}, {number} % (LANES + 1))",
            f"shuffle_up({first}, {second}, {number} % (LANES + 1))",
        ]
        call = f"intel_sub_group_{self.pick(forms)}"
        return [f"if (get_sub_group_size() == LANES) {{ {self.target(scope)} += {call}; }}"]

    def active_lanes(self, scope):
        """Generates a call of a sub-group function that any subset of the lanes may reach."""
        value = self.value(scope, self.pick([t for t in self.integers if t[0] == "u"]), ITEM, 1)
        forms = [
            f"sub_group_non_uniform_reduce_{self.pick(['add', 'min', 'max'])}({value})",
            f"sub_group_broadcast_first({value})",
            f"sub_group_ballot({self.condition(scope)}).x",
            "sub_group_ballot(1).x",
            "sub_group_elect() != 0",
        ]
        return [f"{self.target(scope)} += PLACED({self.pick(forms)});"]
