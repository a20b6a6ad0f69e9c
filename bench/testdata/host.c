/* Steps a DiffTest library as a harness does, and prints a hash of the registers at the end.
 * Arguments: the library, a raw image, the steps, and how many registers its block starts with. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	static char image[16 << 20];
	static uint64_t block[256];
	void *library = dlopen(argv[1], RTLD_NOW);
	if (!library)
		return fputs(dlerror(), stderr), 1;
	void (*init)(unsigned) = dlsym(library, "difftest_init_v2");
	void (*copy_memory)(uint64_t, void *, size_t, int) = dlsym(library, "difftest_memcpy");
	void (*copy_registers)(void *, int) = dlsym(library, "difftest_regcpy");
	void (*exec)(uint64_t) = dlsym(library, "difftest_exec");
	int registers = atoi(argv[4]), pc = registers + 18;

	init(8 * (pc + 1));
	copy_memory(0x80000000, image, fread(image, 1, sizeof image, fopen(argv[2], "rb")), 1);
	block[registers] = 3, block[registers + 1] = 0xa00000000, block[pc] = 0x80000000;
	copy_registers(block, 1);
	for (long steps = atol(argv[3]); steps > 0; steps--) {
		exec(1);
		copy_registers(block, 0);
	}
	uint64_t hash = 0;
	for (int i = 0; i < registers; i++)
		hash = hash * 1000003 + block[i];
	printf("pc %lx, registers %lx\n", block[pc], hash);
}
