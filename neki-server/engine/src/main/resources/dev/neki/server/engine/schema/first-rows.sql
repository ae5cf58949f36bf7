-- The rows that tables start with. They come after publications.sql, so that no subscriber gets them.
INSERT INTO __neki.key_salts DEFAULT VALUES ON CONFLICT DO NOTHING;
INSERT INTO __neki.move_state VALUES (0, '{}', '') ON CONFLICT DO NOTHING;
INSERT INTO __neki.ticket DEFAULT VALUES ON CONFLICT DO NOTHING;
