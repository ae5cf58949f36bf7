SELECT * FROM books;
SELECT * FROM loans;
SELECT * FROM shelves;
SELECT line FROM journal;
SELECT format('SELECT * FROM books WHERE id = %s', id) FROM books WHERE id > 6; -- generate
