CREATE TABLE vacancies (
    id int PRIMARY KEY,
    createdat timestamp NOT NULL,
    salarymin int,
    salarymax int,
    applicationdeadline date,
    numapplications int,
    filledat timestamp,
    chosenapplicationid int
);

CREATE TABLE applications (
    id int PRIMARY KEY,
    vacancyid int NOT NULL REFERENCES vacancies,
    submittedat timestamp NOT NULL,
    yearsexperience int,
    expectedsalary int,
    currentemployer text,
    graduationyear int,
    noticeperioddays int,
    referrername text,
    hired boolean,
    rejectionreason text,
    offeracceptedat timestamp,
    interviewscore int,
    stage text NOT NULL DEFAULT 'new',
    lastmodified timestamp
);

CREATE TABLE interviews (
    applicationid int REFERENCES applications,
    roundno int
);

ALTER TABLE vacancies ADD FOREIGN KEY (chosenapplicationid) REFERENCES applications;
