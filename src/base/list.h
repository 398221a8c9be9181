/* An intrusive, circular, doubly linked list. A head and a node are the same type. */
#pragma once

#include "base/common.h"

struct list {
    struct list *next, *previous;
};

#define LIST_INITIALIZER(head) {&(head), &(head)}

/* Visits every node. The body may remove the node that it was given. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared */
#define LIST_FOR_EACH(node, head)                                                     \
    for (struct list *node = (head)->next, *node##_next = node->next; node != (head); \
         node = node##_next, node##_next = node->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *node)
{
    *node = (struct list){head, head->previous};
    head->previous->next = node;
    head->previous = node;
}

/* Leaves the node as an empty list, so that removing it again is harmless. */
static inline void list_remove(struct list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    list_init(node);
}
