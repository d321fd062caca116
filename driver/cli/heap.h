// Sets up the C library's heap for a process that compiles and then exits. To fault a page in takes
// about as long as what the compiler then does with it.
#pragma once

namespace gpuc::cli {

/// What one stage or input frees is there for the next, and does not go back to the system.
void keep_freed_memory();

/// After `keep_freed_memory`, for one compilation at a time: all threads then share one heap. A
/// small shader stays below the huge pages, and so pays for none.
void use_huge_pages();

}  // namespace gpuc::cli
