// With "probe", only shows whether this user may open by handle here.
#include "program.h"

int main(int argc, char **argv) {
  struct file_handle *handle = malloc(sizeof *handle + MAX_HANDLE_SZ);
  handle->handle_bytes = MAX_HANDLE_SZ;
  OK(name_to_handle_at(AT_FDCWD, "state/a", handle, &(int){0}, 0));
  int state = OK(open("state", O_RDONLY));
  if (argc > 1 && !strcmp(argv[1], "probe")) return open_by_handle_at(state, handle, O_RDONLY) < 0;
  put(OK(open_by_handle_at(state, handle, O_WRONLY | O_TRUNC)), "new\n");
  return success();
}
