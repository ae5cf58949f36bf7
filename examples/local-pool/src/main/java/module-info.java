/** Checks a Postgres through a sidecar in this process. */
module com.example.pool {
    requires dev.neki.sidecar;
}
