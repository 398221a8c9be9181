"""Random statements that touch a few bytes of memory, next to bytes that belong to other work-items.

- components: neighbouring work-items own different components of one vector.
- packed: integers at any byte address, reached through a packed structure.
- misaligned: the same through a plain cast, which OpenCL leaves undefined and Weft allows on the CPU.
- characters: structures of chars, whose size is odd.

The feature split_ids adds loads whose index is made of quotients and remainders of an id, and
loaded_strides adds loads whose index is an id times a number from a buffer. The feature id_patterns
adds accesses at an id with some bits flipped, and branches on an id against a bound.
"""

from expressions import INPUT_COUNT, ITEM, VECTORS, element_of, length_of, size_of
from statements import Statements, plain

ACCESS_FEATURES = {
    "characters": 0.15,
    "components": 0.2,
    "loaded_strides": 0.1,
    "misaligned": 0.15,
    "packed": 0.15,
    "split_ids": 0.15,
}
INPUT_BYTES = 4 * INPUT_COUNT
OWN_BYTES = 11  # Each work-item owns this many elements of the buffer `bytes`.
SPARE_WORDS = 4
SWIZZLED = ["uint4", "uchar4", "ulong4", "float4", "ushort8", "uchar16"]


class Accesses(Statements):
    def choices(self, scope):
        has = self.features.__contains__
        return [
            *super().choices(scope),
            (self.component_store, 4 * has("components") * scope.in_kernel),
            (self.swizzle_store, 2 * has("components") * scope.in_kernel),
            (self.unaligned_access, 5 * (has("packed") or has("misaligned")) * scope.in_kernel),
            (self.character_access, 5 * has("characters") * scope.in_kernel),
            (self.loaded_stride_access, 6 * has("loaded_strides") * scope.in_kernel),
            (self.split_id_access, 8 * has("split_ids") * scope.in_kernel),
            (self.butterfly, 6 * has("id_patterns") * scope.in_kernel),
            (
                self.id_branch,
                6 * has("id_patterns") * scope.in_kernel * (self.budget > 0 and scope.depth < 4),
            ),
        ]

    def access_types(self):
        """Adds the arguments that these statements use, and returns the lines that define their types."""
        lines = []
        if "components" in self.features:
            self.part_type = self.pick([t for t in VECTORS if length_of(t) != 3 and t != "double2"])
            self.pair_type = self.pick(SWIZZLED)
            self.shared_vectors("parts", self.part_type, length_of(self.part_type))
            self.shared_vectors("pairs", self.pair_type, 2)
            length = length_of(self.pair_type)
            order = self.random.sample(range(length), length) if self.chance(0.6) else range(length)
            self.halves = [list(order[: length // 2]), list(order[length // 2 :])]
        if self.features & {"packed", "misaligned"}:
            self.argument("global uchar *bytes", f"buffer {OWN_BYTES * self.count} random")
            lines += [
                f"struct __attribute__((packed)) packed_{type_} {{ {type_} value; }};"
                for type_ in ("short", "ushort", "uint", "ulong")
            ]
        if "characters" in self.features:
            self.letter_count = self.pick([1, 3, 5, 7])
            size = self.letter_count + 2
            self.argument("global struct name *names", f"buffer {size * self.count} random")
            self.argument("global struct name *initials", f"buffer {size * (self.count // 2 + 1)} random")
            lines.append(f"struct name {{ char first; uchar letters[{self.letter_count}]; char last; }};")
        if "id_patterns" in self.features:
            self.wing_type = self.pick(["uint", "uint", "ulong", "uint2", "uint4"])
            self.wing_flip = self.pick(["1", "6", "21", "64", "n", "n * 9"])
            self.wing_pitch = -(-self.size[0] // 128) * 128
            size = self.count // self.size[0] * self.wing_pitch * size_of(self.wing_type)
            self.argument(f"global {self.wing_type} *wings", f"buffer {size} random")
        return lines

    def shared_vectors(self, name, type_, owners):
        size = -(-self.count // owners) * size_of(type_)
        contents = "reals" if element_of(type_) == "float" else "random"
        self.argument(f"global {type_} *{name}", f"buffer {size} {contents}")

    def access_variables(self):
        lines = []
        if self.features & {"packed", "misaligned"}:
            lines.append(f"uint spare[{SPARE_WORDS}] = {{item * 0x01030507u, 0x8091a2b3u, n, ~item}};")
        if "characters" in self.features:
            lines.append("struct name name = {item, {n}, 3};")
        if self.has_local_wings():
            lines.append(
                f"local {self.wing_type} near[128]; near[get_local_id(0) ^ ({self.wing_flip})] = item;"
            )
        return lines

    def has_local_wings(self):
        return self.features >= {"id_patterns", "barriers"} and max(self.local[1:], default=1) == 1

    def butterfly(self, scope):
        """All stores flip the same bits, so each element still has one owner."""
        type_, target = self.wing_type, self.target(scope)
        part = ".y" * (length_of(type_) > 1)
        if self.chance(0.4):
            index = self.pick(["int", "uint", "ulong"])
            flip = self.pick(["1", "3", "16", "45", "n", "1 << n", "n * 37", "-1 - n"])
            return [
                f"{{ {index} at = ({index}){self.pick(['g0', 'item', 'get_local_id(0)'])} ^ ({flip}); "
                f"if ((ulong)at < {INPUT_BYTES // size_of(type_)}) "
                f"{target} += ((global const {type_} *)in_uint)[at]{part}; }}"
            ]
        place = f"(wings + (item - g0) / {self.size[0]} * {self.wing_pitch})[g0 ^ ({self.wing_flip})]"
        if self.has_local_wings() and self.chance(0.5):
            place = f"near[get_local_id(0) ^ ({self.wing_flip})]"
        return [f"{{ {place} += {self.value(scope, 'uint', depth=1)}; {target} += {place}{part}; }}"]

    def id_branch(self, scope):
        id_ = self.pick(["get_local_id(0)", "(int)get_local_id(0)", "g0", "item", "get_global_id(0)"])
        side = self.pick([id_, id_, id_, f"{id_} * 3 - 7", f"40 - {id_}", f"(uint)({id_} - 9)"])
        bound = self.pick(["0", "1", "2", "5", "15", "16", "32", "37", "n", "n * 7 - 9"])
        test = f"{side} {self.pick(['<', '<', '==', '==', '<=', '>', '>=', '!='])} {bound}"
        lines = [f"if ({test}) {{", *self.nested(scope, level=ITEM)]
        if self.chance(0.3):
            lines += ["} else {", *self.nested(scope, level=ITEM)]
        return [*lines, "}"]

    def element_value(self, scope, vector):
        return plain(self.value(scope, element_of(vector), depth=1), vector)

    def component_store(self, scope):
        length = length_of(self.part_type)
        vector, value = f"parts[item / {length}]", self.element_value(scope, self.part_type)
        operator = "=" if element_of(self.part_type) == "float" else self.pick(["=", "^="])
        if self.chance(0.5):
            return [f"{vector}[item % {length}] {operator} {value};"]
        return [
            " ".join(
                f"if (item % {length} == {i}) {vector}.s{i:x} {operator} {value};"
                for i in self.random.sample(range(length), 2)
            )
        ]

    def swizzle_store(self, scope):
        element, arms = element_of(self.pair_type), []
        for half in self.halves:
            count = self.pick([n for n in (2, 3, 4, 8) if n <= len(half)])
            swizzle = "".join(f"{i:x}" for i in half[:count])
            values = [self.element_value(scope, self.pair_type), *map(str, range(1, count))]
            vector = f"{element} __attribute__((ext_vector_type({count})))"
            arms.append(
                f"{{ typedef {vector} part; pairs[item / 2].s{swizzle} = (part){{{', '.join(values)}}}; }}"
            )
        return [f"if (item & 1) {arms[0]} else {arms[1]}"]

    def unaligned_access(self, scope):
        type_ = self.pick(["short", "ushort", "ushort", "uint", "ulong"])
        space, start, size = self.pick(
            [
                *[("global const", "(global const uchar *)in_uint", INPUT_BYTES)] * 2,
                ("global", f"bytes + {OWN_BYTES} * item", OWN_BYTES),
                ("private", "(private uchar *)spare", 4 * SPARE_WORDS),
            ]
        )
        # Clang works out the true alignment unless the address passes through a variable.
        offset = self.index(scope, size - size_of(type_) + 1)
        address = f"{space} void *address = {start} + ({offset});"
        forms = {
            "misaligned": f"*({space} {type_} *)address",
            "packed": f"(({space} struct packed_{type_} *)address)->value",
        }
        place = self.pick([form for feature, form in forms.items() if feature in self.features])
        if "const" not in space and self.chance(0.5):
            return [f"{{ {address} {place} = {self.value(scope, type_, depth=1)}; }}"]
        return [f"{{ {address} ulong loaded = {place}; {self.target(scope)} += loaded ^ loaded >> 32; }}"]

    def split(self, type_, value):
        """Returns a quotient and a remainder of a value. No divisor is 0 or -1."""
        if self.chance(0.2):
            shift = self.random.randint(3, 6)
            high = self.pick([f"{value} >> {shift}", f"{value} & ~{2**shift - 1}"])
            return high, f"{value} & {2**shift - 1}"
        divisor = self.pick(["5", "7", "13", "16", "50", "100", "n + 1", "n + 9", "n * 11 + 20", "-2 - n"])
        return f"{value} / ({type_})({divisor})", f"{value} % ({type_})({divisor})"

    def split_id_access(self, scope):
        """The flat id may start below zero, or wrap within the range."""
        type_ = self.pick(["int", "int", "uint", "long", "ulong", "short", "uchar"])
        start = self.pick([0, 0, 3, -37, 2**15 - 20, 2**31 - 50])
        plane, rest = self.split(type_, "flat")
        row, column = self.split(type_, self.pick(["rest", "rest", "plane", "flat"]))
        index = f"(uint)plane * 67 + (uint)row * 29 + (uint)column * {self.pick([1, 1, 2, 'n', '(n & 1)'])}"
        target = self.target(scope)
        return [
            f"{{ {type_} flat = {self.pick(['g0', 'item', 'get_global_id(0)'])} + {start}l, "
            f"plane = {plane}, rest = {rest}, row = {row}, column = {column}; uint at = {index}; "
            f"if (at < {INPUT_COUNT}) {target} += in_uint[at]; "
            f"{target} = {target} * 3 + at + (uint)((long)rest >> 30) + (uint)((long)column >> 30); }}"
        ]

    def loaded_stride_access(self, scope):
        """The stride is 0, 1 or 2. Some lanes may be inactive, with an index far outside the buffer."""
        type_, element = self.pick(["uint", "long"]), self.pick(["uchar", "ushort", "uint"])
        stride = f"({type_})(in_uint[{self.random.randrange(INPUT_COUNT)}] % 3)"
        return [
            f"{{ {type_} at = {self.pick(['g0', 'item'])} * {stride} + {self.pick([0, 0, 5, -3])}; "
            f"if ((ulong)at < {INPUT_COUNT}) "
            f"{self.target(scope)} += ((global const {element} *)in_uint)[at]; }}"
        ]

    def character_access(self, scope):
        count = INPUT_BYTES // (self.letter_count + 2)
        source = f"((global const struct name *)in_uint)[{self.index(scope, count)}]"
        field = self.pick(["first", "last", f"letters[{self.index(scope, self.letter_count)}]"])
        value = self.value(scope, "uchar", depth=1)
        forms = [
            f"name = {self.pick([source, 'names[item]'])};",
            f"names[item] = {self.pick([source, 'name'])};",
            f"{self.pick(['name', 'names[item]'])}.{field} = {value};",
            f"{{ int loaded = {self.pick([source, 'name', 'names[item]'])}.{field}; "
            f"{self.target(scope)} += loaded; }}",
            f"if (item & 1) initials[item / 2].first = {value}; else initials[item / 2].last = name.last;",
        ]
        return [self.pick(forms)]
