// The program's `new` and `delete` are mimalloc's, also for SPIRV-Tools, which allocates for each
// instruction. glibc's `malloc` slows the validator by a tenth once any thread has been started.
#ifdef GPUC_MIMALLOC
#include <mimalloc-new-delete.h>
#endif
