/* TLB misses: random updates of 96 MiB in pages of 4 KiB, under Sv39, with two remapped and a full fence now and then. */
#ifndef UPDATES
#define UPDATES 20000000
#define SPACES 1
#endif
enum { pages = 96 << 8, valid = 1, all = 0xcf, updates = UPDATES, slices = 100 };
static unsigned long __attribute__((aligned(4096))) root[512], middle[512], leaves[pages];
void exit(int);

static unsigned long entry(unsigned long address, int flags) { return address >> 2 | flags; }

/* One word of each page, placed so that they do not all compete for one set of the host's caches. */
static unsigned long *counter(unsigned long page) { return (unsigned long *)(0x40000000 + page * 4096 + page % 63 * 64); }

static void supervisor(void)
{
	unsigned long seed = 1, sum = 0;
	for (long i = 0; i < updates; i++) {
		seed = seed * 6364136223846793005 + 1442695040888963407;
		++*counter((seed >> 32) * pages >> 32);
		if (i % (updates / slices) == 0) {
			unsigned long moved = leaves[0];
			leaves[0] = leaves[63], leaves[63] = moved;
			unsigned long space = i / (updates / slices) % SPACES;
			asm volatile("csrw satp, %0; sfence.vma" :: "r"(8ul << 60 | space << 44 | (unsigned long)root >> 12) : "memory");
		}
	}
	for (long i = 0; i < pages; i++)
		sum += *counter(i);
	exit(sum != updates);
}

int main(void)
{
	for (long i = 0; i < pages; i++)
		leaves[i] = entry(0x81000000 + i * 7919 % pages * 4096, all);
	for (long i = 0; i < pages / 512; i++)
		middle[i] = entry((unsigned long)&leaves[i * 512], valid);
	root[1] = entry((unsigned long)middle, valid);
	root[2] = entry(0x80000000, all);
	asm volatile("csrw satp, %0; sfence.vma; csrw mepc, %1; csrs mstatus, %2; mret"
		:: "r"(8ul << 60 | (unsigned long)root >> 12), "r"(supervisor), "r"(1 << 11) : "memory");
	return 1;
}
