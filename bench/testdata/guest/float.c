/* Floating point: orbits in doubles, then a matrix product and a Mandelbrot set in singles. */
enum { bodies = 12, side = 96 };
static double place[bodies][3], speed[bodies][3];
static float a[side][side], b[side][side], c[side][side];

static double orbits(void)
{
	for (int i = 0; i < bodies; i++)
		for (int k = 0; k < 3; k++)
			place[i][k] = (i * 7 + k * 5) % 11 + i * 0.37;
	for (int step = 0; step < 40000; step++)
		for (int i = 0; i < bodies; i++) {
			for (int j = 0; j < i; j++) {
				double d[3], square = 0.1;
				for (int k = 0; k < 3; k++)
					d[k] = place[i][k] - place[j][k], square += d[k] * d[k];
				double pull = 0.001 / (square * __builtin_sqrt(square));
				for (int k = 0; k < 3; k++)
					speed[i][k] -= d[k] * pull, speed[j][k] += d[k] * pull;
			}
			for (int k = 0; k < 3; k++)
				place[i][k] += speed[i][k] * 0.001;
		}
	double momentum = 0;
	for (int i = 0; i < bodies; i++)
		momentum += speed[i][0];
	return __builtin_fabs(momentum);
}

static float products(void)
{
	for (int i = 0; i < side; i++)
		for (int j = 0; j < side; j++)
			a[i][j] = 1.0f / (1 + i + j), b[i][j] = (i - j) * 0.1f;
	for (int round = 0; round < 20; round++)
		for (int i = 0; i < side; i++)
			for (int j = 0; j < side; j++)
				for (int k = 0; k < side; k++)
					c[i][j] += a[i][k] * b[k][j];
	return c[0][0];
}

static int mandelbrot(void)
{
	int inside = 0;
	for (float y = -1; y < 1; y += 0.004f)
		for (float x = -2; x < 1; x += 0.004f) {
			float u = 0, v = 0, next;
			int n = 0;
			for (; n < 100 && u * u + v * v < 4; n++)
				next = u * u - v * v + x, v = 2 * u * v + y, u = next;
			inside += n == 100;
		}
	return inside;
}

int main(void) { return !(orbits() < 1e-6 && products() > 0 && mandelbrot() > 90000); }
