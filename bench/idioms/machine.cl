// A stack machine that runs each work-item's program on 16 inputs, as in genetic programming.
kernel void machine(global const uchar *code, global const float *x, global float *y) {
    int id = get_global_id(0);
    float total = 0;
    for (int c = 0; c < 16; c++) {
        float s[32];
        int n = 2;
        s[0] = s[1] = x[c];
        for (int pc = 0; pc < 64; pc++) {
            switch (code[id * 64 + pc]) {
            case 0:
            case 1:
                if (n < 32) s[n++] = x[c];
                break;
            case 2:
                if (n < 32) s[n++] = 0.5f;
                break;
            case 3:
                if (n > 1) {
                    n--;
                    s[n - 1] += s[n];
                }
                break;
            case 4:
                if (n > 1) {
                    n--;
                    s[n - 1] *= s[n];
                }
                break;
            case 5:
                if (n > 1) {
                    n--;
                    s[n - 1] = fmin(s[n - 1], s[n]);
                }
                break;
            case 6: s[n - 1] = -s[n - 1]; break;
            default: s[n - 1] = sqrt(fabs(s[n - 1]));
            }
        }
        total += s[n - 1];
    }
    y[id] = total;
}
