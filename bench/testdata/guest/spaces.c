/* TLB refills: pages.c with a new address space so often that most updates find no translation. */
#define UPDATES 2000000
#define SPACES 2
#include "pages.c"
