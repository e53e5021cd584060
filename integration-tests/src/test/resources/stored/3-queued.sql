UPDATE orders SET id = 2004 WHERE id = 4;
UPDATE visits SET n = 5 WHERE n = 4;
INSERT INTO events VALUES (3, 'queued');
DELETE FROM events WHERE id = 2;
DELETE FROM us WHERE id = 2;
DELETE FROM archive WHERE id = 2;
UPDATE employees SET name = 'Maxi' WHERE id = 2;
