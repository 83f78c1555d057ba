-- CreateTable
CREATE TABLE "Pool" (
    "key" TEXT NOT NULL,
    "document" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "author" TEXT NOT NULL,
    "reason" TEXT,
    "at" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Pool_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Demand" (
    "serverId" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "demands" TEXT NOT NULL,

    CONSTRAINT "Demand_pkey" PRIMARY KEY ("serverId")
);
