"""Twenty synthetic data sets. Every figure is made up, including those about real countries and states.

Each function takes a seeded generator and returns its files.
"""

from itertools import permutations, product

from synthetic import LAST, PLACES, Dice, days, summer, table, words


def bike_repairs(r):
    hours = {"Puncture": 0.4, "Brake Service": 1, "Gear Tune": 0.8, "Wheel Build": 3, "Full Overhaul": 6}
    rows = []
    for n, day in enumerate(r.days(1400, "2023-01-02", "2024-06-29")):
        job = r.pick(list(hours), 8, 5, 5, 2, 1)
        time = round(hours[job] * r.uniform(0.6, 1.8), 1)
        bike = r.pick("Road, MTB, E-Bike, Hybrid, Kids", 5, 4, 3, 4, 1)
        who = r.pick("Marta, Deshawn, Oli, Priya, Tom, Yuki")
        total = round(time * 65 + r.uniform(5, 110) * hours[job], 2)
        rows.append((f"WO-{5001 + n}", day, bike, job, who, time, total, r.pick("Card, Cash, Voucher", 7, 2, 1)))
    spec = "ref=Work Order|day=Date@us|bike=Bike Type|job=Job|who=Mechanic|hours=Labor Hrs|total=Total Charged@usd"
    return {"bike_repairs.csv": table(spec + "|paid=Paid By", rows)}


def grain_intake(r):
    prices = {"Wheat": 205, "Barley": 172, "Oats": 160, "Rapeseed": 410, "Rye": 150}
    farms = [f"{place} Farm" for place in PLACES[::5]]
    rows = []
    for n, day in enumerate(r.days(2200, "2024-07-01", "2024-11-30")):
        crop = r.pick(list(prices), 8, 5, 2, 3, 1)
        load = r.number(4, 29, 2), r.blank(r.number(11, 21), 0.03), round(prices[crop] * r.uniform(0.9, 1.1), 2)
        rows.append((70001 + n, day, r.pick(farms), crop, *load, r.pick("S1, S2, S3, S4"), r.chance(0.06)))
    spec = "ref=ticketNo|day=deliveryDate|farm=growerName|crop=cropType|tonnes=netTonnes|moisture=moisturePct"
    return {"grain_intake.csv": table(spec + "|price=pricePerTonne@cents|silo=siloId|rejected=isRejected@tf", rows)}


def schools(r):
    rows = []
    for place, (kind, size) in product(PLACES, {"Elementary": 600, "Middle": 1100, "High": 2600}.items()):
        pupils = r.randint(size // 4, size)
        about = f"{place} {kind}", r.pick("Central, Eastern, Harbor, Lakeside, Upland, Valley"), kind, r.chance(0.15)
        rates = r.number(8, 85), r.number(84, 99), r.blank(r.number(420, 690), 0.05)
        rows.append(
            (*about, pupils, pupils // r.randint(12, 24), *rates, r.randint(8500, 19000), r.randint(1921, 2018))
        )
    spec = (
        "school=School Name|district=District|kind=Level|charter=Charter?@yesno|pupils=Total Enrollment@commas"
        "|teachers=Teachers (FTE)|lunch=Free/Reduced Lunch (%)@pct|attendance=Attendance Rate@pct"
        "|math=Mean Math Score|spend=Per-Pupil Spending@usd0|opened=Year Opened"
    )
    return {"schools.csv": table(spec, rows)}


def waste_by_country(r):
    regions = {
        "Europe": "AUT BEL CHE DEU DNK ESP FRA GBR ITA NLD POL SWE",
        "Asia": "CHN IDN IND JPN KOR THA VNM",
        "Americas": "ARG BRA CAN CHL MEX USA",
        "Africa": "EGY GHA KEN MAR ZAF",
    }
    rows = []
    for region, codes in regions.items():
        for code in codes.split():
            size, rate = r.uniform(900, 60000), r.uniform(8, 50)
            for year in range(2016, 2023):
                rate += r.uniform(-1, 2.5)
                amounts = round(size * r.uniform(0.9, 1.1)), round(rate, 1), r.number(2, 30)
                rows.append((code, region, year, *amounts, r.blank(r.randint(10, 900), 0.04)))
    spec = (
        "code=Country Code|region=Region|yr=Year|waste=Municipal waste collected (thousand tonnes)"
        "|recycled=Recycling rate (% of collected)|burnt=Incineration rate (% of collected)|sites=Active landfill sites"
    )
    return {"waste_by_country.csv": table(spec, rows)}


def river_levels(r):
    rows = []
    for day in days("2022-01-01", "2023-12-31"):
        rain = round(r.expovariate(0.17), 1) if r.chance(0.45) else 0.0
        wet = 1.4 - summer(day) * 0.6 + rain / 35
        levels = [r.blank(round(base * wet * r.uniform(0.85, 1.15), 2), 0.02) for base in (1.2, 1.9, 0.7, 2.0, 1.5)]
        rows.append((day, rain, *levels))
    spec = (
        "day=Date@uk|rain=Rainfall (mm)|mill=Mill Bridge level (m)|weir=Abbey Weir level (m)"
        "|ford=Otter Ford level (m)|quay=Town Quay level (m)|lock=Kings Lock level (m)"
    )
    return {"river_levels.csv": table(spec, rows)}


def solar_output(r):
    rows = []
    for day in days("2024-01-01", "2024-12-31"):
        sky = r.pick("clear, ptly_cloudy, overcast", 4, 3, 3)
        sun = (0.3 + summer(day)) * {"clear": 1, "ptly_cloudy": 0.7, "overcast": 0.3}[sky]
        output = [round(size * sun * r.uniform(0.8, 1.2), 1) for size in (140, 410, 260, 95)]
        rows.append((day, *output, sky, round(3 + 24 * summer(day) + r.uniform(-5, 5), 1)))
    spec = "day=dt|library=library_kwh|depot=depot_kwh|pool=pool_kwh|hall=townhall_kwh|sky=sky|temp=tmax_c"
    return {"solar_output.csv": table(spec, rows)}


def attraction_visitors(r):
    rows = []
    for place in PLACES:
        kind, size = r.pick("Castle, Museum, Gardens, Zoo, Gallery"), r.uniform(8000, 400000)
        visits = [round(size * trend * r.uniform(0.8, 1.2)) for trend in (1, 1.05, 0.3, 0.5, 0.9, 1.1)]
        visits[0] = r.blank(visits[0], 0.06)
        rows.append((f"{place} {kind}", kind, r.pick("North, South, East, West"), r.pick("Free, Paid", 1, 2), *visits))
    years = "|".join(f"y{year}={year}@commas" for year in range(2018, 2024))
    return {"attraction_visitors.csv": table("site=Attraction|kind=Category|region=Region|entry=Entry|" + years, rows)}


def company_results(r):
    years = range(2019, 2024)
    rows = []
    for place, suffix in product(PLACES[::2], words("Group, Holdings, Ltd")):
        size = r.uniform(20, 2500)
        revenue = [round(size * 1.05**n * r.uniform(0.85, 1.15), 1) for n in range(len(years))]
        profit = [round(amount * r.uniform(-0.07, 0.2), 1) for amount in revenue]
        about = r.pick("Logistics, Food & Drink, Software, Construction, Healthcare"), r.pick("DE, FR, NL, SE, IE, ES")
        rows.append((f"{place} {suffix}", *about, r.randint(60, 14000), *revenue, *profit))
    spec = "company=Company|sector=Sector|hq=HQ|staff=Employees@commas"
    spec += "".join(f"|r{year}=Revenue, {year} (€m)@commas" for year in years)
    spec += "".join(f"|p{year}=Net profit, {year} (€m)" for year in years)
    return {"company_results.csv": table(spec, rows)}


def commute_survey(r):
    speeds = {"Car (alone)": 32, "Car share": 30, "Bus": 18, "Train": 45, "Bicycle": 15, "On foot": 5}
    rows = []
    for n in range(640):
        mode, minutes = r.pick(list(speeds), 8, 2, 4, 4, 3, 2), r.randint(6, 80)
        about = r.pick("18-29, 30-44, 45-59, 60+", 3, 5, 4, 1), r.pick("Riverside, Old Town, Airport Park")
        trip = mode, round(speeds[mode] * minutes / 60 * r.uniform(0.8, 1.2), 1), minutes
        rows.append((n + 1, *about, *trip, r.chance(0.35), r.chance(0.55), r.blank(r.randint(1, 5), 0.07)))
    spec = (
        "id=Respondent|age=Age group|office=Which office are you based at?|mode=How do you usually get to work?"
        "|km=One-way distance (km)|minutes=One-way travel time (minutes)|permit=Do you have a parking permit?@yesno"
        "|shuttle=Would you use a company shuttle?@yesno|score=How satisfied are you with your commute? (1-5)"
    )
    return {"commute_survey.csv": table(spec, rows)}


def gym_members(r):
    fees = {"Basic": 29, "Plus": 49, "Premium": 79, "Student": 19}
    rows = []
    for n, joined in enumerate(r.days(1500, "2020-01-01", "2024-09-30")):
        plan = r.pick(list(fees), 5, 4, 2, 2)
        about = f"M{n + 1:04}", r.pick("M, F"), r.randint(17, 74), r.pick("Downtown, Westside, Marina, Uptown"), joined
        flags = r.chance(0.2), r.chance(0.3), r.chance(0.7), r.chance(0.22)
        rows.append((*about, plan, fees[plan] - r.pick([0.0, 2.5, 5.0], 6, 1, 1), *flags, r.randint(0, 210)))
    spec = (
        "id=MemberID|sex=Sex|age=Age|club=HomeClub|joined=JoinDate|plan=Plan|fee=MonthlyFee@cents|trainer=HasTrainer@01"
        "|locker=HasLocker@01|autopay=AutoPay@yesno|cancelled=Cancelled@01|visits=TotalVisits"
    )
    return {"gym_members.csv": table(spec, rows)}


def staff_roster(r):
    rows = []
    for n, name in enumerate(r.people(420)):
        status, grade = r.pick("FT, PT", 3, 1), r.pick([1, 2, 3, 4, 5], 5, 5, 3, 2, 1)
        pay = round((30000 + grade * 17000) * r.uniform(0.85, 1.2) * (1 if status == "FT" else 0.55))
        job = r.pick("ENG, HR, FIN, MKTG, OPS, IT", 5, 1, 2, 2, 5, 2), status, r.pick("TX, CA, NY, WA, OH, GA"), grade
        rows.append((1000 + n, name, *job, r.day("2010-01-01", "2024-12-01"), pay, r.chance(0.3), r.randint(0, 25)))
    spec = (
        "id=EMP_NO|name=EMP_NAME|dept=DEPT|status=STATUS|state=WORK_ST|grade=GRD|hired=HIRE_DT@us|pay=ANN_SAL@usd0"
        "|remote=RMT_FLG@yn|pto=PTO_DAYS_BAL"
    )
    return {"staff_roster.csv": table(spec, rows)}


def grant_applications(r):
    states = words("AL, AZ, CA, CO, FL, GA, IA, IL, KY, MA, ME, MI, MN, MT, NC, NM, NY, OH, OR, PA, TN, TX, VT, WI")
    rows = []
    for n, day in enumerate(r.days(900, "2021-01-04", "2023-12-20")):
        asked, status = r.randint(50, 4000) * 100, r.pick("Funded, Declined, Withdrawn", 5, 4, 1)
        given = round(asked * r.uniform(0.5, 1)) if status == "Funded" else None
        who = r.randrange(len(PLACES))
        about = f"{PLACES[who]} Trust", states[who % len(states)]
        program = r.pick("Arts & Culture, Youth Sports, Food Security, Housing, Adult Literacy")
        rows.append((f"G-{n + 101}", day, *about, program, asked, status, given, r.number(35, 99)))
    spec = (
        "ref=Application #|day=Submitted@mon|org=Organization|state=State|program=Program Area"
        "|asked=Amount Requested@usd0|status=Decision|given=Amount Awarded@usd0|score=Panel Score (out of 100)"
    )
    return {"grant_applications.csv": table(spec, rows)}


def hockey_results(r):
    teams = words("Foxton Owls, Elmgate Bears, Ironford Miners, Oakhaven Gulls, Pineridge Wolves, Kington Royals")
    teams += words("Larkfield Jets, Dovebrook Pike, Glenwood Stags, Northgate Comets")
    rows = []
    for year in (2021, 2022, 2023):
        games = r.sample(list(permutations(teams, 2)), 90)
        # One game a day, so that no team is in two places at once.
        dates = sorted(r.sample(days(f"{year}-10-01", f"{year + 1}-03-31"), 90))
        for day, (home, away) in zip(dates, games, strict=True):
            goals = r.randint(0, 7), r.randint(0, 5)
            rows.append((f"{year}-{year - 1999}", day, home, away, *goals, r.randint(600, 5200), r.pick(LAST[:7])))
    spec = "season=Season|day=Date|home=Home|away=Away|hg=Home Goals|ag=Away Goals|crowd=Att.@commas|ref=Referee"
    return {"hockey_results.csv": table(spec, rows)}


def trail_race(r):
    clubs = [f"{place} Harriers" for place in PLACES[::11]]
    rows = []
    for n, name in enumerate(r.people(520)):
        km, status = r.pick([10, 25, 50], 4, 4, 2), r.pick("FIN, DNF, DNS", 20, 2, 1)
        time = round(km * r.uniform(4.6, 10.5), 2) if status == "FIN" else None
        about = r.pick("M, W"), r.randint(18, 72), r.pick("GBR, IRL, FRA, NOR, ESP, USA", 9, 3, 2, 1, 1, 1)
        rows.append((n + 1, name, *about, r.blank(r.pick(clubs), 0.3), f"{km}K", status, time))
    spec = "bib=Bib|name=Runner|sex=Gender|age=Age|nat=Nat|club=Club|race=Race|status=Status|time=Finish Time (min)"
    return {"trail_race.csv": table(spec, rows)}


def lighting_catalog(r):
    rows = []
    for n, (place, kind) in enumerate(product(PLACES[::2], words("Pendant, Floor Lamp, Desk Lamp, Sconce"))):
        cost = r.number(14, 620, 2)
        about = f"LT-{2000 + n}", f"{place} {kind}", kind, r.pick("Brass, Matte Black, Chrome, Walnut")
        supply = r.pick("Lumo, Brightwell, Kessler & Co, Nordlys"), cost, round(cost * r.uniform(1.4, 2.6), 2)
        stock = 0 if r.chance(0.11) else r.randint(1, 400)
        rows.append((*about, *supply, stock, r.number(0.4, 12), r.chance(0.6), r.blank(r.number(2.5, 5), 0.12)))
    spec = (
        "sku=SKU|name=Product|kind=Type|finish=Finish|supplier=Vendor|cost=Unit Cost@usd|price=Retail Price@usd"
        "|stock=Qty On Hand|kg=Ship Wt (kg)|dimmable=Dimmable@yn|rating=Avg Review"
    )
    return {"lighting_catalog.csv": table(spec, rows)}


def helpdesk_tickets(r):
    rows = []
    for n, day in enumerate(r.days(2800, "2024-01-01", "2024-12-31")):
        state = r.pick("closed, open, on_hold", 30, 2, 1)
        topic = r.pick("password_reset, vpn, printer, email, hardware, sw_install", 7, 4, 3, 4, 3, 3)
        about = r.pick("P1, P2, P3, P4", 1, 3, 8, 5), topic, r.pick("phone, portal, chat", 3, 5, 2)
        end = (
            (round(r.expovariate(0.06) + 0.1, 1), r.blank(r.randint(1, 5), 0.4)) if state == "closed" else (None, None)
        )
        who = r.pick("akhan, bmoss, cdiaz, jlee, mroth, tnguyen, zfox")
        rows.append((40001 + n, day, *about, who, state, *end, r.chance(0.09)))
    spec = (
        "id=ticket_id|day=created|priority=prio|topic=category|channel=channel|who=assignee|state=state"
        "|hours=resolve_hrs|csat=csat|escalated=escalated@01"
    )
    return {"helpdesk_tickets.csv": table(spec, rows)}


def tool_library(r):
    members = [
        (n + 1, name, r.pick("Canal Side, Hilltop, Old Market, The Meadows"), r.pick("Standard, Concession, Trade"))
        for n, name in enumerate(r.people(180))
    ]
    members = [(*member, r.day("2019-01-01", "2023-12-31")) for member in members]
    tools = "Cordless Drill, Ladder, Pressure Washer, Hedge Trimmer, Jigsaw, Tile Cutter, Sander, Wheelbarrow"
    loans = []
    for n, day in enumerate(r.days(1300, "2024-01-02", "2024-12-20")):
        kept = r.randint(1, 18)
        fee = round(max(0, kept - 14) * 1.5, 2)
        loans.append((n + 1, r.pick(members[:165])[0], r.pick(tools), day, kept, fee, r.chance(0.04)))
    spec = "id=loan_id|member=member_id|tool=tool|day=date_out|kept=days_kept|fee=late_fee@cents|damaged=damaged@yesno"
    return {
        "loans.csv": table(spec, loans),
        "members.csv": table("member=member_id|name=name|area=neighbourhood|tier=membership|joined=joined", members),
    }


def vet_clinic(r):
    pets = []
    for n, owner in enumerate(r.people(260)):
        species = r.pick("Canine, Feline, Rabbit", 5, 4, 1)
        kg = r.number(*{"Canine": (4, 55), "Feline": (2.5, 8), "Rabbit": (1, 4)}[species])
        name = r.pick("Biscuit, Luna, Milo, Pepper, Ziggy, Olive, Rex, Nala, Toffee, Bruno, Pip, Mabel")
        pets.append((f"P{n + 100}", name, species, owner, kg, r.chance(0.4)))
    costs = {"Vaccination": 70, "Check-up": 55, "Dental": 380, "Surgery": 1200, "Skin problem": 130}
    visits = []
    for n, day in enumerate(r.days(1100, "2023-07-01", "2024-06-30")):
        reason, vet = r.pick(list(costs), 6, 6, 2, 1, 3), r.pick("Dr. Adeyemi, Dr. Holt, Dr. Marsh, Dr. Silva")
        visits.append((n + 1, day, r.pick(pets)[0], reason, vet, round(costs[reason] * r.uniform(0.7, 1.6), 2)))
    spec = "pet=Pet ID|name=Pet Name|species=Species|owner=Owner|kg=Weight (kg)|insured=Insured@yn"
    return {
        "visits.csv": table("id=Visit No|day=Visit Date@us|pet=Patient|reason=Reason|vet=Vet|bill=Bill@usd", visits),
        "pets.csv": table(spec, pets),
    }


def agency_billing(r):
    clients = []
    for n, place in enumerate(PLACES[:110]):
        about = r.pick("Retail, Legal, Hospitality, Nonprofit, Manufacturing"), r.pick("US, CA, GB, AU", 5, 2, 2, 1)
        clients.append((f"C{n + 1:03}", f"{place} Partners", *about, r.pick("Dana, Emeka, Lucy, Raj")))
    invoices = []
    for n, day in enumerate(r.days(1000, "2023-01-03", "2024-12-20")):
        work = r.pick("Web Design, SEO, Branding, Video"), r.number(300, 18000, 2)
        invoices.append((f"INV-{n + 1001}", r.pick(clients)[0], day, *work, r.pick("Paid, Unpaid", 6, 1)))
    spec = "ref=invoiceNumber|client=clientId|day=issueDate|service=service|amount=amountUsd@commas|status=status"
    return {
        "invoices.csv": table(spec, invoices),
        "clients.csv": table("client=id|name=clientName|industry=industry|country=country|manager=acctMgr", clients),
    }


def delivery_fleet(r):
    vans = []
    for n in range(100):
        about = r.pick("Leeds, Bristol, Glasgow, Norwich"), r.pick("DSL, EV, PET", 5, 3, 2), r.randint(2015, 2023)
        vans.append((f"V{n + 1:03}", *about, r.pick([800, 1100, 1400])))
    drivers = r.people(28)
    trips = []
    for n, day in enumerate(r.days(3000, "2024-03-01", "2024-08-31")):
        load = r.number(12, 240), r.randint(15, 190), r.pick([0, 1, 2, 3, 6], 9, 4, 3, 2, 1)
        trips.append((n + 1, day, r.pick(vans)[0], r.pick(drivers), *load))
    spec = "id=Trip|day=Date@uk|van=Van|driver=Driver|miles=Miles|parcels=Parcels Delivered|failed=Failed Drops"
    return {
        "trips.csv": table(spec, trips),
        "vans.csv": table("van=Fleet No|depot=Depot|fuel=Fuel|yr=Model Year|payload=Max Payload (kg)", vans),
    }


# Each pair is of a like kind and gives one data set to each half.
PAIRS = [
    (bike_repairs, grain_intake),
    (schools, waste_by_country),
    (river_levels, solar_output),
    (attraction_visitors, company_results),
    (commute_survey, gym_members),
    (staff_roster, grant_applications),
    (hockey_results, trail_race),
    (lighting_catalog, helpdesk_tickets),
    (tool_library, vet_clinic),
    (agency_billing, delivery_fleet),
]


def data_sets():
    """Yield each data set's name, half and files. Seeding by name keeps an edit to one from changing the others."""
    for pair in PAIRS:
        for half, make in zip("ab", pair, strict=True):
            yield make.__name__, half, make(Dice(make.__name__))
