/* Sends a message as its size and its bytes. */
#include "messages.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static bool send_all(int socket, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, data + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += MAX(count, 0);
    }
    return true;
}

bool message_send(int socket, struct bytes *message)
{
    bool is_sent = !message->failed && send_all(socket, (const char *)&message->size, sizeof message->size) &&
                   send_all(socket, message->data, message->size);
    bytes_free(message);
    return is_sent;
}

static bool receive_all(int socket, struct bytes *received, size_t size)
{
    while (received->size < size && !received->failed) {
        char piece[16 << 10];
        ssize_t count = read(socket, piece, MIN(sizeof piece, size - received->size));
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        bytes_append(received, piece, MAX(count, 0));
    }
    return !received->failed;
}

bool message_receive(int socket, struct bytes *message)
{
    struct bytes header = {0};
    bool is_received =
        receive_all(socket, &header, sizeof(uint64_t)) &&
        receive_all(socket, message, deserialize_u64(&(struct deserializer){.rest = span_of(&header)}));
    bytes_free(&header);
    return is_received;
}
