// RUN: DEBUG prepared -b -g
// RUN: PLAIN prepared
// With -g the kernel has its own name and a variable for its ids, and its variables stay in memory.

// DEBUG: %number = alloca i32
// DEBUG: #dbg_declare(ptr %work_item,
// DEBUG: distinct !DISubprogram(name: "k",
// DEBUG-DAG: !DILocalVariable(name: "work_item",
// DEBUG-DAG: !DILocalVariable(name: "tile",

// PLAIN-NOT: {{alloca|dbg}}
kernel void k(global int *data)
{
    local int tile[4];
    int number = *data;
    tile[number] = 1;
}
