// Moves an array of structs through a few time steps, with drag and a floor to bounce on.
typedef struct {
    float x, y, z;
    float vx, vy, vz;
    float mass;
} Particle;

void advance(Particle *p, float dt) {
    float speed = sqrt(p->vx * p->vx + p->vy * p->vy + p->vz * p->vz);
    float drag = 1.0f - dt * 0.1f * speed / (p->mass + 0.5f);
    p->vx *= drag;
    p->vy = p->vy * drag - 9.81f * dt;
    p->vz *= drag;
    p->x += p->vx * dt;
    p->y += p->vy * dt;
    p->z += p->vz * dt;
    if (p->y < 0) {
        p->y = -p->y;
        p->vy *= -0.8f;
    }
}

kernel void particles(global Particle *all, float dt, int steps) {
    int i = get_global_id(0);
    Particle p = all[i];
    for (int s = 0; s < steps; s++)
        advance(&p, dt);
    all[i] = p;
}
