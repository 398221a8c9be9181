"""Random expressions that have no side effects and are defined for all values of their operands.

Each is written `(type)(...)`, and the shrinker may put any other value of that type in its place. What keeps
an expression defined, such as the bound of an index, is therefore never written in that form.
"""

from dataclasses import dataclass, field, replace

# How far a value, or the flow of control, may differ between work-items.
GROUP, SUB_GROUP, ITEM = range(3)

BITS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
INTEGERS = list(BITS)
REALS = ["float", "double"]
VECTORS = ["uint2", "uint3", "uint4", "uint8", "uint16", "uchar4", "uchar16", "ushort8", "ulong2", "ulong4"]
VECTORS += ["float2", "float3", "float4", "float8", "double2"]
INPUT_COUNT = 4096  # Each input has this many elements, which fill whole pages between guard pages.


@dataclass(frozen=True)
class Value:
    text: str
    type: str
    level: int = ITEM
    bound: int = 0  # If not 0, the value lies in [0, bound) and is never assigned.


@dataclass(frozen=True)
class Array:
    name: str
    type: str
    count: int
    level: int = ITEM  # How far an element that is read at a uniform index may vary.
    in_rows: bool = False  # In such an output, each work-item's elements are contiguous.


@dataclass(frozen=True)
class Scope:
    """What code at one place may use. A jump is allowed if `level` is at most its target's level."""

    variables: tuple = ()
    constants: tuple = ()
    counters: tuple = ()  # The counters of the enclosing loops, the innermost last.
    inputs: tuple = ()
    privates: tuple = ()
    outputs: tuple = ()
    level: int = GROUP
    jumps: dict = field(default_factory=dict)
    depth: int = 0
    loops: int = 0
    in_kernel: bool = False
    in_order: bool = True  # The active lanes are defined: no enclosing loop has several entries.

    def but(self, **changes):
        return replace(self, **changes)


def element_of(type_):
    return type_.rstrip("0123456789")


def length_of(type_):
    return int(type_[len(element_of(type_)) :] or 1)


def size_of(type_):
    return (BITS | {"float": 32, "double": 64})[element_of(type_)] // 8 * length_of(type_)


def unsigned(type_):
    return "ulong" if BITS[type_] == 64 else "uint"


class Expressions:
    def __init__(self, random, types):
        self.random = random
        self.pick = random.choice
        self.scalars = [t for t in types if length_of(t) == 1]
        self.vectors = [t for t in types if length_of(t) > 1]
        self.integers = [t for t in types if t in INTEGERS]

    def chance(self, probability):
        return self.random.random() < probability

    def value(self, scope, type_, level=ITEM, depth=2):
        if length_of(type_) > 1:
            text = self.vector(scope, type_, level, depth)
        elif depth <= 0 or self.chance(0.2):
            text = self.leaf(scope, type_, level, depth)
        elif type_ in REALS:
            text = self.real(scope, type_, level, depth - 1)
        else:
            text = self.integer(scope, type_, level, depth - 1)
        return f"({type_})({text})"

    def literal(self, type_):
        if type_ in REALS:
            return f"{self.random.randint(-64, 64) / 8}f"
        edge = 1 << (BITS[type_] - 1)
        number = self.pick([self.random.randrange(9), self.random.randrange(2 * edge), edge, 2 * edge - 1])
        return f"{number}ul" if BITS[type_] == 64 else f"{number}u"

    def leaf(self, scope, type_, level, depth):
        values = [v for v in scope.variables + scope.constants if v.level <= level]
        arrays = [a for a in scope.inputs + scope.privates if a.level <= level]
        if depth >= 0 and arrays and self.chance(0.25):
            array = self.pick(arrays)
            value = Value(self.load(scope, array, level, depth - 1), array.type)
        elif level == ITEM and depth >= 0 and scope.outputs and self.chance(0.1):
            output = self.pick(scope.outputs)
            value = Value(self.own_element(scope, output), output.type)
        elif values and self.chance(0.88):
            value = self.pick(values)
        else:
            return self.literal(type_)
        return convert(self.component(value), element_of(value.type), type_)

    def component(self, value):
        length = length_of(value.type)
        return f"{value.text}.s{self.random.randrange(length):x}" if length > 1 else value.text

    def integer(self, scope, type_, level, depth):
        a, b = (self.value(scope, type_, level, depth) for _ in range(2))
        wide, bits = unsigned(type_), BITS[type_]
        kind = self.random.randrange(14)
        if kind < 5:
            return f"({wide}){{{a}}} {self.pick('+++--**')} {b}"
        if kind < 7:
            return f"{a} {self.pick('^^&|')} {b}"
        if kind == 7:
            count = self.pick([b, self.random.randrange(bits)])
            return self.pick([f"{a} >> {count}", f"({wide}){{{a}}} << {count}"])
        if kind == 8:
            divisor = self.pick([b, f"({b} & 15)", f"({b} & 7) - 3" if type_[0] != "u" else b])
            if self.chance(0.25):
                return f"{a} {self.pick('/%')} {self.random.randint(1, 100)}"
            return f"{self.pick(['QUOTIENT', 'REMAINDER'])}({type_}, {a}, {divisor})"
        if kind == 9:
            return f"{self.condition(scope, level, depth)} ? {a} : {b}"
        if kind == 10:
            return f"{self.pick(['min', 'max', 'rotate', 'mul_hi', 'add_sat', 'sub_sat', 'hadd'])}({a}, {b})"
        if kind == 11:
            return self.pick([f"popcount({a})", f"clz({a})", f"~{a}", f"!{a}"])
        other = self.pick(self.scalars)
        return convert(self.value(scope, other, level, depth), other, type_)

    def real(self, scope, type_, level, depth):
        """Returns a real expression that rounds correctly and never shows the sign of a zero or a NaN."""
        a, b, c = (self.value(scope, type_, level, depth) for _ in range(3))
        condition = self.condition(scope, level, depth)
        forms = [f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"{a} * {b} + {c}", f"{condition} ? {a} : {b}"]
        forms += [f"fma({a}, {b}, {c})", f"fmin({a}, {b})", f"fabs({a})", f"floor({a})", f"-{a}"]
        return self.pick(forms)

    def vector(self, scope, type_, level, depth):
        element, length = element_of(type_), length_of(type_)
        same = [v.text for v in scope.variables if v.type == type_ and v.level <= level]
        inputs = [a for a in scope.inputs if a.type == element and a.level <= level]
        if level == ITEM:
            same += [self.load(scope, a, level, 0) for a in scope.privates if a.type == type_]
            same += [self.own_element(scope, a) for a in scope.outputs if a.type == type_]
        if depth > 0 and self.chance(0.7):
            a, b = (self.value(scope, type_, level, depth - 1) for _ in range(2))
            forms = [f"{a} {self.pick('+-*')} {b}", f"{a} < {b} ? {b} : {a} + {b}"]
            forms += [f"{self.condition(scope, level, 0)} ? {a} : {b}"]
            forms += [f"{a} * {self.value(scope, element, level, 0)} + {b}"]
            if element not in REALS:
                forms += [f"{a} ^ {b}", f"{a} >> {b}", f"{a} / ({b} | ({element})1)"]
            for other in self.vectors:
                if other != type_ and length_of(other) == length and element_of(other) not in REALS:
                    forms += [f"convert_{type_}({self.value(scope, other, level, depth - 1)})"]
            return self.pick(forms)
        if same and self.chance(0.7):
            swizzle = "".join(f"{self.random.randrange(length):x}" for _ in range(length))
            return self.pick(same) + self.pick(["", f".s{swizzle}"])
        if inputs and self.chance(0.6):
            array = self.pick(inputs)
            at = self.index(scope, array.count // length, level, 0)
            if length != 3 and array.count == INPUT_COUNT and element != "uchar" and self.chance(0.5):
                return f"((global const {type_} *){array.name})[{at}]"
            return f"vload{length}({at}, {array.name})"
        parts = [self.value(scope, element, level, 0) for _ in range(length if length <= 4 else 1)]
        return f"({type_}){{{', '.join(parts * (length // len(parts)))}}}"

    def condition(self, scope, level=ITEM, depth=1):
        if depth > 0 and self.chance(0.2):
            a, b = (self.condition(scope, level, depth - 1) for _ in range(2))
            return f"({a} {self.pick(['&&', '||'])} {b})"
        comparison = self.pick(["<", "<=", ">", ">=", "==", "!="])
        if self.chance(0.35):
            text, low, high = self.affine(scope, level)
            return f"({text} {comparison} {self.random.randint(low, high)})"
        if self.chance(0.6):
            return f"(({self.value(scope, 'uint', level, depth)} & {self.pick([1, 2, 3, 5, 12])}) != 0)"
        type_ = self.pick(self.scalars)
        return f"({self.value(scope, type_, level, depth)} {comparison} {self.value(scope, type_, level, 0)})"

    def affine(self, scope, level):
        """Returns an int sum of ids and counters that cannot overflow, and its least and greatest value."""
        terms = [v for v in scope.constants if v.bound and v.level <= level and v.type == "int"]
        low = high = self.pick([0, 0, 0, 1, -1, -3, 7, 250])
        text = str(low)
        for term in self.random.sample(terms, min(len(terms), self.pick([1, 1, 2, 2, 3]))):
            factor = self.pick([1, 1, 1, 1, -1, -1, 2, 3, 4, -2, 8, 17])
            text += f" {'+' if factor > 0 else '-'} {term.text}" + (f" * {abs(factor)}" * (abs(factor) > 1))
            low += min(0, factor * (term.bound - 1))
            high += max(0, factor * (term.bound - 1))
        return f"({text})", low, high

    def index(self, scope, count, level=ITEM, depth=0):
        """Returns an index below `count`: direct, reversed, wrapped, clamped or taken from data."""
        text, low, high = self.affine(scope, level)
        kind = self.pick(["int", "int", "uint", "long", "size_t"])
        forms = [
            f"({kind}){{{text}}} % {count}u" if kind in ("uint", "size_t") else f"({text} - {low}) % {count}",
            f"{text} & {(1 << count.bit_length() - 1) - 1}",
            f"clamp({text}, 0, {count - 1})",
            f"min((uint){{{text}}}, {count - 1}u)",
            f"{self.value(scope, 'uint', level, depth)} % {count}",
        ]
        if high - low < count:
            forms += [f"({kind}){{{text}}} - {low}", f"{count - 1 + low} - ({kind}){{{text}}}"] * 2
            forms += [
                f"({text} - {low}) {self.pick(['/ 2', '/ 3', '>> 2', '^ 1' if count % 2 == 0 else ''])}"
            ]
        if count >= 256:
            forms += [f"(uchar){{{text}}}", f"(char){{{text}}} + 128"]
            forms += [f"((uint){{{text}}} + 0xfffffff9u) / 0x1000000u"]
        return self.pick(forms)

    def load(self, scope, array, level, depth):
        if self.chance(0.75):
            return f"{array.name}[{self.index(scope, array.count, level, depth)}]"
        # The lanes that the test turns off point outside the array.
        text, low, high = self.affine(scope, level)
        at = f"{text} + {self.pick([0, array.count]) - self.random.randint(low, high)}"
        inside = self.pick([f"{at} >= 0 && {at} < {array.count}", f"(uint){{{at}}} < {array.count}u"])
        return f"({inside} ? {array.name}[{at}] : ({array.type})3)"

    def own_element(self, scope, output):
        """Returns one of the elements of `output` that belong to this work-item alone."""
        slot = self.random.randrange(output.count) if self.chance(0.7) else self.index(scope, output.count)
        return f"{output.name}[{output.name.upper()}({slot})]"


def convert(text, source, target):
    return f"convert_{target}_sat({text})" if source in REALS and target not in REALS else text
