/* Would the agent allow these requests?
 *
 *   cc decide.c $(pkg-config --cflags --libs verbatim) -o decide && ./decide SRC LOG
 */

#include <stdio.h>
#include <stdlib.h>
#include <verbatim.h>

static verbatim_bytes read_all(const char* path) {
  FILE* file = fopen(path, "rb");
  const long size = file != NULL && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char* data = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
  if (data == NULL || fread(data, 1, (size_t)size, file) != (size_t)size || fclose(file) != 0) {
    perror(path);
    exit(VERBATIM_BAD_INPUT);
  }
  return (verbatim_bytes){data, (size_t)size};
}

int main(int argc, char** argv) {
  if (argc != 3) return VERBATIM_BAD_INPUT;
  const verbatim_bytes source = read_all(argv[1]);
  const verbatim_bytes log = read_all(argv[2]);

  verbatim_policy* policy = NULL;
  char* json = NULL;
  verbatim_status status = verbatim_policy_new(source, NULL, &policy, &json);
  if (status == VERBATIM_YES) status = verbatim_decide(policy, log, &json);
  if (json != NULL) printf("%s", json);

  verbatim_free(json);
  verbatim_policy_free(policy);
  free((void*)source.data);
  free((void*)log.data);
  return (int)status;
}
