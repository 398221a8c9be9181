"""Turns a seed into a well-defined kernel, headed by comments that tell runner.c how to launch it.

Each seed uses a random part of the language, so that rare combinations come up and simple kernels do too.
"""

import math
from random import Random

from accesses import ACCESS_FEATURES
from expressions import (
    GROUP,
    INPUT_COUNT,
    INTEGERS,
    ITEM,
    REALS,
    SUB_GROUP,
    VECTORS,
    Array,
    Scope,
    Value,
    element_of,
    length_of,
    size_of,
)
from loops import LOOP_FEATURES, Loops
from statements import BARRIER, BIN_COUNT, PRIVATE_COUNT, RECORD_FIELDS, TALLY_COUNT, Helper

FEATURES = {
    "arrays": 0.5, "atomics": 0.3, "barriers": 0.5, "goto": 0.3, "graphs": 0.25, "helpers": 0.5,
    "non_uniform": 0.3, "offsets": 0.3, "reals": 0.4, "rows": 0.4, "structs": 0.3, "sub_groups": 0.25,
    "switch": 0.4, "vectors": 0.4,
}  # fmt: skip
# These settings reach code that Weft otherwise makes only for hot kernels or for other processors.
# An empty value leaves the default.
SETTINGS = {
    "WEFT_CPU_TACTICS": ["", "", "", 1, 3, 5, 9, 15],
    "WEFT_CPU_WIDTH": ["", "", "", "", "", 4, 8, 16, 32, 64],
    "WEFT_CPU_ISA": [""] * 9 + ["avx512-nogather"] + ["avx2"] * 3 + ["avx2-nogather", "sse4", "sse2"],
    "WEFT_CANDIDATE": [""] * 49 + [1, 1, 2, 2, 3, 4, 5],
}
LARGEST_GROUP = 128
LARGEST_DEPTH = 64  # A GPU's limit in the third dimension.
FEATURES |= ACCESS_FEATURES | {"helper_ids": 0.6, "tallies": 0.15}
FEATURES |= LOOP_FEATURES | {"small_groups": 0.15}
# These have random numbers of their own, so that they do not change the kernels that lack them.
INDEPENDENT_FEATURES = {"id_patterns": 0.25}
# Only --always turns these on, so that a seed's kernel does not depend on them. The first gives a kernel with
# sub-groups a required size and the shuffles of cl_intel_subgroups. The second adds the sizes that only the
# CPU has. The third picks groups and candidates with which a GPU's thread runs several work-items.
REQUESTED_FEATURES = ("required_sizes", "cpu_sizes", "coarsening")
COARSE_GROUPS = [[64], [128], [128], [16, 8], [32, 4], [8, 16], [4, 8, 4], [64, 2]]

# In the host build, where PLACED is already defined, the shuffles of cl_intel_subgroups are standard ones.
INTEL_SHUFFLES = """\
#ifdef PLACED
#define FROM_TWO(a, b, i) (sub_group_shuffle(a, (i) % LANES) * ((i) < LANES) + \
sub_group_shuffle(b, (i) % LANES) * ((i) >= LANES))
#define intel_sub_group_shuffle(x, lane) sub_group_shuffle(x, lane)
#define intel_sub_group_shuffle_xor(x, mask) sub_group_shuffle(x, get_sub_group_local_id() ^ (mask))
#define intel_sub_group_shuffle_down(a, b, n) FROM_TWO(a, b, get_sub_group_local_id() + (n))
#define intel_sub_group_shuffle_up(a, b, n) FROM_TWO(a, b, LANES + get_sub_group_local_id() - (n))
#endif""".splitlines()

PREAMBLE = """\
#pragma OPENCL FP_CONTRACT OFF
#ifndef PLACED
#define PLACED(call) (call)
#define FUNCTION
#define LOOP
#define ROUND
#endif
#define DIVIDES(T, a, b) ((b) != 0 && ((T)-1 > 0 || (b) != (T)-1 || (a) != (T)1 << (8 * sizeof(T) - 1)))
#define QUOTIENT(T, a, b) (DIVIDES(T, a, b) ? (a) / (b) : 1)
#define REMAINDER(T, a, b) (DIVIDES(T, a, b) ? (a) % (b) : 1)
#define PLAIN(x) ((x) == (x) && (x) != 0 ? (x) : 1)
#define MIX(x) hash = (hash ^ (x)) * 0x9e3779b97f4a7c15ul + (hash >> 29)""".splitlines()

RECORD = """\
struct record { long wide; int word; short halves[3]; uchar byte; char tiny; uint last; };
__attribute__((noinline)) struct record next_record(struct record r, uint n) \
{ r.last += n; if (n & 1) r.halves[n % 3] ^= r.byte; else r.wide ^= r.word; return r; }""".splitlines()


def buffer_of(type_, count):
    return f"buffer {count * size_of(type_)} {'reals' if element_of(type_) == 'float' else 'random'}"


def mix(text, type_):
    length = length_of(type_)
    parts = [f"{text}.s{i:x}" for i in range(length)] if length > 1 else [text]
    form = "MIX(as_ulong((double)PLAIN({})));" if element_of(type_) in REALS else "MIX({});"
    return [form.format(part) for part in parts]


class Kernel(Loops):
    def __init__(self, seed, without, always):
        random = Random(seed)
        features = {name for name, share in FEATURES.items() if random.random() < share} - set(without)
        features |= {
            name for name, share in INDEPENDENT_FEATURES.items() if Random(f"{seed} {name}").random() < share
        } - set(without)
        features |= set(always) & {*FEATURES, *INDEPENDENT_FEATURES, *REQUESTED_FEATURES}
        self.types = ["uint", "int", *random.sample(INTEGERS, random.randint(0, 4))]
        self.types += random.sample(REALS, random.randint(1, 2)) * ("reals" in features)
        self.types += random.sample(VECTORS, random.randint(1, 3)) * ("vectors" in features)
        super().__init__(random, self.types, features)
        self.seed = seed
        self.arguments = []
        self.choose_range()
        self.settings = {name: self.pick(values) for name, values in SETTINGS.items()}
        if "coarsening" in features:
            self.settings["WEFT_CANDIDATE"] = self.pick([2, 3, 4])
        if "split_ids" in features and self.chance(0.6):
            self.settings["WEFT_CPU_TACTICS"] = self.pick([32, 33])
        if "long_loops" in features:
            self.settings["WEFT_CPU_WIDTH"] = self.pick([1, 1, 1, 1, "", 8])
        if "small_groups" in features:
            self.settings["WEFT_CPU_THREADS"] = 2  # Groups share a vector only if each thread has many.
        if self.vectors and self.settings["WEFT_CPU_WIDTH"] in (32, 64):
            self.settings["WEFT_CPU_WIDTH"] = 2  # At a larger width, LLVM takes up to half a minute.
        if self.settings["WEFT_CPU_ISA"].startswith("sse") and self.settings["WEFT_CPU_WIDTH"] in (32, 64):
            self.settings["WEFT_CPU_WIDTH"] = 8  # Weft itself never gives a value so many registers.

    def required_size(self):
        """Returns the lines that precede the preamble, and the kernel's attribute."""
        if "required_sizes" not in self.features:
            return [], ""
        sizes = [8, 16, 32] + [4, 64] * ("cpu_sizes" in self.features)
        size = self.pick([size for size in sizes if size <= 16 or not self.vectors])  # Others compile slowly.
        return [
            f"#define LANES {size}u",
            *INTEL_SHUFFLES,
        ], "__attribute__((intel_reqd_sub_group_size(LANES))) "

    def choose_range(self):
        dimensions = self.pick([1, 1, 2, 2, 3])
        sizes = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 48, 64, 100, 128]
        largest = LARGEST_GROUP
        if "small_groups" in self.features:
            sizes, largest = self.pick([[1], [1, 1, 2, 2, 3, 4, 7, 8]]), 8
        self.local = [largest + 1]
        while math.prod(self.local) > largest or math.prod(self.local[2:]) > LARGEST_DEPTH:
            self.local = [self.pick(sizes) for _ in range(dimensions)]
        if "coarsening" in self.features:
            self.local = self.pick(COARSE_GROUPS)
            dimensions = len(self.local)
        most_groups = max(2, round((400 / math.prod(self.local)) ** (1 / dimensions)))
        self.groups = [self.random.randint(1, most_groups) for _ in self.local]
        if "small_groups" in self.features:
            self.groups = [self.random.randint(1, 2) for _ in self.local]
            self.groups[self.random.randrange(dimensions)] = self.pick([64, 67, 130, 256]) // min(
                2, max(self.local)
            )
        short = [self.random.randrange(size) * ("non_uniform" in self.features) for size in self.local]
        self.size = [n * size - less for n, size, less in zip(self.groups, self.local, short, strict=True)]
        offsets = [0, 1, 5, 250, 2**31 - 9, 2**32 - 9] if "offsets" in self.features else [0]
        self.offset = [self.pick(offsets) for _ in self.local]
        self.count = math.prod(self.size)

    def argument(self, declaration, description):
        self.arguments.append((declaration, description))

    def inputs(self):
        types = sorted({element_of(t) for t in self.types} - {"double"})
        for type_ in types:
            space = "constant" if size_of(type_) == 1 and self.chance(0.3) else "global const"
            self.argument(f"{space} {type_} *in_{type_}", buffer_of(type_, INPUT_COUNT))
        return tuple(Array(f"in_{type_}", type_, INPUT_COUNT, GROUP) for type_ in types)

    def outputs(self):
        """Chooses the output arrays, each with a macro that divides its elements among the work-items."""
        arrays, macros, n = [], [], self.count
        types = {*self.scalars, *map(element_of, self.vectors), *self.vectors}
        others = sorted(t for t in types if t != "uint" and element_of(t) != "double" and length_of(t) != 3)
        for type_ in ["uint", *self.random.sample(others, min(3, len(others)))]:
            lengths = [length_of(t) for t in self.vectors if element_of(t) == type_]
            slots, name = self.pick([1, 1, 2, 3, 4, 5] + lengths * 6), f"out_{type_}"
            owner = self.pick(["item", "item", f"({n - 1} - item)", f"((item + 5u) % {n})", "(size_t)item"])
            in_rows = self.chance(0.7)
            layout = f"{owner} * {slots} + (slot)" if in_rows else f"(slot) * {n} + {owner}"
            self.argument(f"global {type_} *{name}", buffer_of(type_, n * slots))
            arrays.append(Array(name, type_, slots, in_rows=in_rows))
            macros.append(f"#define {name.upper()}(slot) ({layout})")
        return tuple(arrays), macros

    def ids(self):
        """Returns the values that identify the work-item, and the lines that declare them."""
        values, lines, item = [], [], "0"
        for d in reversed(range(len(self.size))):
            offset = self.pick([f" - get_global_offset({d})", f" - {self.offset[d]}ul"]) * (
                self.offset[d] > 0
            )
            lines.append(f"const int g{d} = get_global_id({d}){offset};")
            values += [Value(f"g{d}", "int", ITEM, self.size[d]), Value(f"get_global_id({d})", "ulong")]
            if self.features & {"barriers", "sub_groups", "small_groups"} or self.chance(0.4):
                lines.append(f"const int l{d} = get_local_id({d}), w{d} = get_group_id({d});")
                values += [
                    Value(f"l{d}", "int", ITEM, self.local[d]),
                    Value(f"w{d}", "int", GROUP, self.groups[d]),
                ]
                values += [Value(f"get_local_size({d})", "ulong", GROUP)]
            item = f"({item}) * {self.size[d]} + g{d}" if item != "0" else f"g{d}"
        lines.append(f"const int item = {item};")
        if "sub_groups" in self.features:
            values += [
                Value("get_sub_group_local_id()", "uint"),
                Value("get_sub_group_id()", "uint", SUB_GROUP),
            ]
        return (*values, *[Value("item", "int", ITEM, self.count)] * 2), lines

    def variables(self, scope):
        """Adds variables to a function's scope, and returns it with their declarations."""
        wanted = [("uint", ITEM), ("uint", ITEM), ("uint", GROUP), (self.pick(self.scalars), GROUP)]
        wanted += [("uint", SUB_GROUP)] * ("sub_groups" in self.features)
        wanted += [(type_, ITEM) for type_ in self.random.sample(self.types, min(4, len(self.types)))]
        wanted += [(type_, ITEM) for type_ in self.vectors]
        lines = []
        for type_, level in wanted:
            variable = Value(self.fresh("usv"[level]), type_, max(level, scope.level))
            lines.append(f"{type_} {variable.text} = {self.value(scope, type_, variable.level, 1)};")
            scope = scope.but(variables=(*scope.variables, variable))
        return scope, lines

    def digest(self, scope):
        lines = [line for variable in scope.variables for line in mix(variable.text, variable.type)]
        for array in scope.privates:
            body = " ".join(mix(f"{array.name}[i]", array.type))
            lines.append(f"for (int i = 0; i < {array.count}; i++) {{ {body} }}")
        return lines

    def helper(self, shared, parameters):
        level = self.pick([GROUP, ITEM]) if self.features & {"barriers", "sub_groups"} else ITEM
        name, type_ = self.fresh("helper"), self.pick(self.types)
        result = type_ if type_[0] == "u" else "uint"
        early = f"return ({result})(({element_of(result)})first);"
        # A helper that uses no function of its group can stay a call.
        in_order = "sub_groups" in self.features and self.chance(0.5)
        scope = shared.but(level=level, jumps={early: level}, depth=1, loops=1, in_order=in_order)
        scope = scope.but(variables=(Value("first", "uint", level), Value("second", type_)))
        ids, id_lines = self.ids() if "helper_ids" in self.features and self.chance(0.7) else ((), [])
        # The parameter `item` already has the value that the last of these lines declares.
        scope, declarations = self.variables(scope.but(constants=(*scope.constants, *ids)))
        declarations = id_lines[:-1] + declarations
        self.budget, self.deepest_loops = self.random.randint(1, 6), 1
        body = ["ulong hash = 0;", *declarations, *self.block(scope, 3), *self.digest(scope)]
        self.helpers.append(Helper(name, type_, level, self.deepest_loops - 1, result, in_order))
        attribute = self.pick(["__attribute__((noinline)) ", "__attribute__((noinline)) ", "static ", ""])
        words = "uint *words, " * ("arrays" in self.features)
        head = f"{attribute}{result} {name}(uint first, {type_} second, {words}{', '.join(parameters)})"
        returned = f"({result})(({element_of(result)})(hash >> 32))" + " + second" * (result == type_)
        return [f"{head} {{ FUNCTION", *["    " + line for line in body], f"return {returned}; }}"]

    def shared(self, inputs, outputs):
        """Returns what the kernel passes to its helper functions: a scope, and the parameters."""
        scope = Scope(inputs=tuple(a for a in inputs if a.type == "uint"))
        scope = scope.but(constants=(Value("item", "int", ITEM, self.count), Value("n", "int", GROUP, 8)))
        parameters = ["global const uint *in_uint", "int item", "int n"]
        if self.chance(0.5):
            scope = scope.but(outputs=outputs)
            parameters += [f"global {output.type} *{output.name}" for output in outputs]
            parameters += ["global uint *totals"] * ("atomics" in self.features)
        if "arrays" in self.features:
            scope = scope.but(privates=(Array("words", "uint", PRIVATE_COUNT),))
        if "barriers" in self.features:
            scope = scope.but(inputs=(*scope.inputs, Array("tile", "uint", LARGEST_GROUP, GROUP)))
            scope = scope.but(
                constants=(*scope.constants, Value("member", "int", ITEM, math.prod(self.local)))
            )
            parameters += ["local uint *tile", "int member", "int group_size"]
        return scope, parameters

    def memory(self, scope):
        """Adds the kernel's arrays and structures to its scope, and returns it with their declarations."""
        lines = []
        if "barriers" in self.features:
            self.argument("local uint *swap", f"local_memory {8 * math.prod(self.local)}")
            lines += [
                "const int member = get_local_linear_id();",
                "const int group_size = get_local_size(0) * get_local_size(1) * get_local_size(2);",
                "int turn = 0;",
                f"local uint tile[{LARGEST_GROUP}], bins[{BIN_COUNT}]; "
                f"for (int i = member; i < {LARGEST_GROUP}; i += group_size) "
                f"{{ tile[i] = in_uint[i]; if (i < {BIN_COUNT}) bins[i] = i; }} {BARRIER}",
            ]
        if "arrays" in self.features:
            other = Array("cells", self.pick(self.integers + self.vectors * 3), self.pick([2, 3, 8, 19]))
            scope = scope.but(privates=(*scope.privates, other))
            lines += [
                f"uint words[{PRIVATE_COUNT}] = {{item, 2, n}};",
                f"{other.type} cells[{other.count}] = {{({other.type})7}};",
            ]
        if "structs" in self.features:
            self.argument("global struct record *records", f"buffer {24 * self.count} random")
            fields = tuple(Value(f"record.{name}", type_) for name, type_ in RECORD_FIELDS.items())
            scope = scope.but(
                variables=fields, privates=(*scope.privates, Array("record.halves", "short", 3))
            )
            lines.append("struct record record = {item, n, {1, 2, 3}, 4, 5, 6};")
        if "atomics" in self.features:
            self.argument("global uint *totals", "buffer 244 random")
        if "tallies" in self.features:
            self.tally_operation = self.pick(
                ["swap", "swap", "add", "add", "sub", "max", "min", "xor", "or", "and"]
            )
            self.argument("global uint *tallies", f"buffer {4 * TALLY_COUNT} random")
            self.argument("global uint *sums", f"buffer {4 * TALLY_COUNT} zero")
        return scope, lines + self.access_variables() + self.loop_variables()

    def body(self, scope):
        """Generates a part that may hold barriers, then one from which single work-items may return."""
        self.budget = self.pick([4, 10, 20, 30])
        leave = f"{{ digests[item] = {self.target(scope)}; return; }}"
        lines = self.block(scope.but(jumps={leave: GROUP}), self.random.randint(2, 7))
        if self.chance(0.5):
            self.budget += 4
            tail = scope.but(level=ITEM, jumps={leave: ITEM})
            lines += self.jump(tail) * self.chance(0.5) + self.block(tail)
        lines += ["ulong hash = 0;", *self.digest(scope), *self.loop_digest(), "digests[item] = hash;"]
        return lines + self.unspecified(scope)

    def unspecified(self, scope):
        """Stores what OpenCL leaves open, such as the sign of a zero. All variants must still agree on it."""
        reals = [t for t in self.scalars if t in REALS]
        if not reals or not self.settings["WEFT_CANDIDATE"]:
            return []
        self.argument("global ulong *open_bits", f"buffer {8 * self.count} zero unspecified")
        lines = []
        for type_ in reals * 2:
            real = self.value(scope, type_)
            lines.append(f"MIX(as_ulong((double){real})); MIX(({self.pick(INTEGERS)}){{{real}}});")
        return [*lines, "open_bits[item] = hash;"]

    def text(self):
        self.argument("global ulong *digests", f"buffer {8 * self.count} zero")
        self.argument("global const int *zeros", f"buffer {4 * self.count} zero")
        self.argument("int n", f"number {self.random.randrange(8)}")
        inputs = self.inputs()
        outputs, macros = self.outputs()
        shared, parameters = self.shared(inputs, outputs)
        macros.append(f"#define SHARED {', '.join(p.split()[-1].lstrip('*') for p in parameters)}")
        helper_count = self.random.randint(1, 3) * ("helpers" in self.features)
        helpers = [line for _ in range(helper_count) for line in self.helper(shared, parameters)]

        macros += self.access_types()
        ids, id_lines = self.ids()
        secretly_uniform = Value("(n + zeros[item])", "int", GROUP, 8)
        scope = shared.but(
            constants=(*shared.constants, *ids, secretly_uniform), outputs=outputs, in_kernel=True
        )
        scope, memory_lines = self.memory(scope.but(inputs=inputs + shared.inputs[1:] * 2))
        scope, declarations = self.variables(scope)
        body = id_lines + memory_lines + declarations + self.body(scope)
        definitions, attribute = self.required_size()
        arguments = ", ".join(declaration for declaration, _ in self.arguments)
        head = f"{attribute}kernel void generated({arguments}) {{"
        lines = self.header() + definitions + PREAMBLE + macros
        lines += RECORD * ("structs" in self.features) + helpers
        return "\n".join([*lines, head, *["    " + line for line in body], "}", ""])

    def header(self):
        lines = [f"seed {self.seed}: {' '.join(sorted(self.features))}"]
        lines += [
            f"dimension {g} {s} {o}" for g, s, o in zip(self.size, self.local, self.offset, strict=True)
        ]
        lines += [f"setting {name}={value}" for name, value in self.settings.items()]
        lines += [f"launches {3 if self.settings['WEFT_CANDIDATE'] else self.pick([1, 1, 1, 4])}"]
        lines += [f"{description} ({text.split()[-1].lstrip('*')})" for text, description in self.arguments]
        return ["// " + line for line in lines]


def generate(seed, without=(), always=()):
    return Kernel(seed, without, always).text()
