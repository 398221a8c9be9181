"""Random loops that the vectoriser treats apart from the rest of their kernel.

- long_loops: heavy innermost loops with recurrences, whose iterations become lanes at width 1.
- walks: loops in which each work-item walks through memory of its own, which run lane by lane.
- locks: spin locks, for which the lanes of a vector take turns.
"""

from accesses import Accesses
from expressions import GROUP, ITEM, REALS, Value, element_of, length_of

LOOP_FEATURES = {"long_loops": 0.1, "walks": 0.1, "locks": 0.08}
MOST_ITERATIONS = 40
LOCK_COUNT = 4
FOR_EACH_SLOT = f'_Pragma("nounroll") for (int i = 0; i <= {MOST_ITERATIONS}; i++)'


class Loops(Accesses):
    def choices(self, scope):
        has = self.features.__contains__
        outermost = scope.in_kernel and scope.loops < 2
        return [
            *super().choices(scope),
            (self.long_loop, 10 * has("long_loops") * outermost),
            (self.walk, 5 * has("walks") * outermost),
            (self.locked_update, 3 * has("locks") * scope.in_kernel),
        ]

    def loop_variables(self):
        """Adds the arguments that these statements use, and returns their declarations."""
        if "locks" in self.features:
            self.argument("global uint *locks", f"buffer {8 * LOCK_COUNT} zero")
        if "long_loops" not in self.features:
            return []
        return [
            f"struct {{ uint a; ushort b; ulong c; }} slots[{MOST_ITERATIONS + 1}]; "
            f"{FOR_EACH_SLOT} "
            "{ slots[i].a = in_uint[i] + item; slots[i].b = i * n; slots[i].c = ~i; }"
        ]

    def loop_digest(self):
        fields = "MIX(slots[i].a); MIX(slots[i].b); MIX(slots[i].c);"
        return [f"{FOR_EACH_SLOT} {{ {fields} }}"] * ("long_loops" in self.features)

    def recurrence(self, scope, variable):
        """Returns a statement that updates a variable from one iteration to the next."""
        name, value = variable.text, self.value(scope, variable.type)
        forms = [f"{name} += {value};", f"{name} -= {value};", f"{name} = {value};"]
        if length_of(variable.type) == 1:
            forms += [f"{name} = {name} > {value} ? {name} : {self.value(scope, variable.type, ITEM, 1)};"]
        if variable.type == "uint":
            forms += [f"{name} = {name} * 5 ^ {value};"]
        return self.pick(forms)

    def long_loop(self, scope):
        """Some of these loops reach the next iteration's slot, and must then stay scalar."""
        i, bits = self.fresh("i"), self.fresh("bits")
        wrapping = [v for v in scope.variables if v.type in ("uint", "ulong") or element_of(v.type) in REALS]
        wrapping += self.vector_variables(scope)
        carried = self.random.choices([v for v in wrapping if v.level == ITEM], k=self.random.randint(0, 3))
        count = self.pick([16, 32, 37, *[f"(int){{{self.index(scope, MOST_ITERATIONS + 1)}}}"] * 3])
        start = self.value(scope, "uint")
        head = self.pick(
            [
                f"for (int {i} = 0, end = {count}; {i} < end; {i}++",
                f"for (int {i} = {self.random.randint(0, 3)}, end = {count}; {i} < end; {i} += 2",
                f"for (int {i} = {count} - 1; {i} >= 0; {i}--",
            ]
        )
        fields = {f"slots[{i}].a": "uint", f"slots[{i}].b": "ushort", f"slots[{i}].c": "ulong"}
        inner = scope.but(
            variables=tuple(v for v in scope.variables if v not in carried),
            constants=(
                *scope.constants,
                *[Value(i, "int", ITEM, MOST_ITERATIONS), Value(bits, "uint")] * 3,
                *[Value(*field) for field in fields.items()] * 2,
            ),
            outputs=(),
            privates=(),
        )
        body = [self.recurrence(inner, variable) for variable in carried * self.random.randint(1, 2)]
        for field in self.random.sample(list(fields), self.random.randint(not carried, 2)):
            written = field.replace("]", " + 1]") if self.chance(0.1) else field
            body.append(f"{written} = {self.value(inner, fields[field], ITEM, 3)};")
        self.random.shuffle(body)
        lines = [
            f"    if {self.condition(inner)} {line}" if self.chance(0.5) else f"    {line}" for line in body
        ]
        lines.insert(self.random.randrange(len(lines)), f"    if {self.condition(inner)} continue;")
        step = self.pick([">>= 1", "<<= 2", "+= n", "+= 77", ">>= 3"])
        return [f"{{ uint {bits} = {start}; {head}, {bits} {step}) {{", *lines, "} }"]

    def walk(self, scope):
        start, length = self.value(scope, "uint"), self.value(scope, "uint", ITEM, 1)
        rounds, target = self.index(scope, 3, self.pick([GROUP, ITEM])), self.target(scope)
        step = self.pick([f"{target} += in_uint[j] ^ in_uint[j + 64];", f"{target} ^= in_uint[j] + item;"])
        return [
            f"{{ int first = {start} & 2047, length = {length} & 7, rounds = {rounds}; "
            "for (int i = first; i <= first + 8 * rounds; i += 8) for (int k = 0; k < length; k += 3) "
            f"for (int j = i + k; j < i + length; j++) {step} }}"
        ]

    def locked_update(self, scope):
        """The sum is read and written apart, so only the lock keeps updates from being lost."""
        at = self.index(scope, LOCK_COUNT, self.pick([GROUP, ITEM]))
        return [
            f"{{ global uint *lock = locks + 2 * ({at}); uint add = {self.value(scope, 'uint')}; "
            "while (atomic_cmpxchg(lock, 0u, 1u)) {} "
            "atomic_xchg(lock + 1, atomic_or(lock + 1, 0u) + add); atomic_xchg(lock, 0u); }"
        ]
