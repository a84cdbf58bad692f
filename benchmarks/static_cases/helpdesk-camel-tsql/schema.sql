CREATE TABLE Agent (
    AgentId int PRIMARY KEY,
    HiredOn date,
    TeamName nvarchar(40),
    MaxOpenTickets int,
    TicketsResolved int,
    AvgHandleMinutes float
);

CREATE TABLE Ticket (
    TicketId int PRIMARY KEY,
    AgentId int REFERENCES Agent (AgentId),
    DuplicateOfTicketId int,
    OpenedAt datetime2 NOT NULL,
    Subject nvarchar(200),
    InitialPriority int,
    SlaDueAt datetime2,
    ResponseTargetMinutes int,
    AttachmentCountAtOpen int,
    IsEscalated bit,
    EscalationLevel int,
    FirstResponseAt datetime2,
    ReopenCount int NOT NULL DEFAULT 0,
    SatisfactionScore int,
    Status varchar(10) NOT NULL DEFAULT 'new',
    LatestNoteId int
);

CREATE TABLE Note (
    NoteId int PRIMARY KEY,
    TicketId int NOT NULL REFERENCES Ticket (TicketId),
    CreatedAt datetime2 NOT NULL,
    Body nvarchar(max)
);

ALTER TABLE Ticket ADD FOREIGN KEY (LatestNoteId) REFERENCES Note (NoteId);
