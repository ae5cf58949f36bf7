package dev.neki.planner.schema;

/** A foreign server, on which its tables depend. */
final class ServerDraft extends DraftObject {
    final String wrapper;
    private final DatabaseDraft database;
    private String name;

    ServerDraft(DatabaseDraft database, String name, String wrapper) {
        this.database = database;
        this.name = name;
        this.wrapper = wrapper;
    }

    void rename(String newName) {
        remove();
        name = newName;
        database.servers.put(name, this);
    }

    @Override
    String describe() {
        return "server " + name;
    }

    @Override
    void remove() {
        database.servers.remove(name);
    }
}
