SELECT name, count(*) FROM teams JOIN tickets ON team_id = id WHERE id = 7 GROUP BY name;
UPDATE tickets SET open = false WHERE team_id = 7 AND number = 12;
SELECT number FROM tickets WHERE assignee = 'kim';
SELECT assignee, count(*) FROM tickets GROUP BY assignee;
UPDATE tickets SET team_id = 8 WHERE team_id = 7;
SELECT title FROM tickets WHERE team_id = 7;
